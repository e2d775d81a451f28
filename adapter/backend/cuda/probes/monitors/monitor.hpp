#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/line_doubt.hpp"
#include "backend/monitoring.hpp"
#include "mi/frame.hpp"

namespace gpudap::backend::probes {

/// This is what the adapter must know of one monitor to read its alarms.
struct Monitor {
    enum class Subject : std::uint8_t {
        operation,
        /// The value was checked only once it was sure to be kept, and its operands were gone by then.
        earlier_operation,
        /// This can only show that a NaN has come in.
        load,
        read,
        write,
        atomic,
    };
    /// The last three kinds of access do not give their data.
    enum class Form : std::uint8_t {
        plain,
        matrix,
        factor,
        texel,
        small_copy,
        without_data,
        unstarted_copy,
        started_copy
    };

    Subject subject = Subject::operation;
    /// This shows an operation, with "{}" for each operand. For a load with no address, it says where that is from.
    /// A bulk copy has its opcode.
    std::string formula;
    /// This is the user's innermost line. There is none in a library's function that was not inlined.
    std::optional<mi::SourceLine> line;
    Form form = Form::plain;
    /// This is the instruction's own line if that is in Triton's library. `line` has then computed its input.
    std::string library_line;
    LineDoubt doubt;

    /// These are the `monitoring` bits of an access.
    std::uint32_t accesses() const {
        return (subject != Subject::write ? monitoring::reads : 0) |
               (subject != Subject::read ? monitoring::writes : 0);
    }
};

/// These are the monitors of one build, in the order of their numbers.
struct MonitorList {
    /// This is the number of the first, and is 0 in a build that was to have none.
    std::uint32_t first = 0;
    std::vector<Monitor> monitors;
    /// These are `monitoring` bits.
    std::uint32_t kinds = 0;
    /// This line tells the user what they cannot see in this module, if anything.
    std::string warning;
};

}  // namespace gpudap::backend::probes
