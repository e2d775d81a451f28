// In a GPU frame, the debugger looks for a name that the kernel lacks among all the host's libraries.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/interfaces/instructions.hpp"
#include "backend/interfaces/storage.hpp"
#include "debugger/selection.hpp"
#include "debugger/stacks.hpp"

namespace gpudap::debugger {

/// The error for a name of the host's starts so.
inline constexpr std::string_view kernel_lacks_name = "The kernel has no ";

/// This class refuses the names that would stand for something of the host's. The questions come apart from the
/// verdict, so that they can share a batch with the expression itself.
class HostNames {
public:
    HostNames(Selection& selection, Stacks& stacks, const backend::Storage& storage,
              const backend::Instructions& instructions)
        : selection_(selection), stacks_(stacks), storage_(storage), instructions_(instructions) {}

    struct Inquiry {
        std::vector<std::string> names;
        std::vector<mi::Command> questions;
    };
    Inquiry inquire(const Context& context, std::string_view expression) const;
    /// These throw Error for the first name that is the host's.
    Task<> judge(Context context, std::vector<std::string> names, std::span<const link::Reply> answers);
    Task<> require_none(Context context, std::string expression);
    /// This gives that error's text, which is empty if there is none.
    Task<std::string> refusal_of(Context context, std::string expression);

private:
    Task<bool> is_hosts(Context context, std::string place, std::string type);
    Task<std::string> symbol_at(Context context, std::uint64_t address);

    Selection& selection_;
    Stacks& stacks_;
    const backend::Storage& storage_;
    const backend::Instructions& instructions_;
    std::map<std::uint64_t, std::string> symbols_;
    std::set<std::string> built_ins_;
};

}  // namespace gpudap::debugger
