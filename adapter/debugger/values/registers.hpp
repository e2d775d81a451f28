#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "backend/interfaces/instructions.hpp"
#include "debugger/selection.hpp"
#include "debugger/values/variable.hpp"

namespace gpudap::debugger {

class Registers {
public:
    Registers(Selection& selection, const backend::Instructions& instructions)
        : selection_(selection), instructions_(instructions) {}

    /// The result is the headings that this frame's registers come under.
    Task<std::vector<std::string>> groups(Context context);
    Task<std::vector<Variable>> in_group(Context context, std::string group);

private:
    struct Register {
        std::size_t number = 0;
        std::string name;
        std::string group;
    };

    Task<std::vector<Register>> list(Context context);
    Task<std::vector<Variable>> read_lane_parts(Context context, std::vector<Register> registers);
    Task<std::map<std::string, std::string>> host_groups(Context context);

    Selection& selection_;
    const backend::Instructions& instructions_;
};

}  // namespace gpudap::debugger
