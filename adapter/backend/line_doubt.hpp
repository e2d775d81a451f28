#pragma once

#include <cstdint>
#include <string>

#include "mi/value.hpp"

namespace gpudap::backend {

/// This is what an optimised build leaves open about the line that is shown for an operation.
struct LineDoubt {
    enum class Kind : std::uint8_t {
        none,
        /// The line is the operation's own, but the calls that have led there are a guess.
        callers,
        /// The line is the likeliest of several.
        one_of_several,
        /// The operation's own line is lost. The one shown is the first that its result reaches.
        lost_before_use,
        /// It is lost, and the one shown is that of the nearest code.
        lost_nearby,
    };

    Kind kind = Kind::none;
    /// This names the rest of the several, as in "lines 12 and 26".
    std::string other_lines;
    /// This tells apart the operations that one line stands in for.
    std::uint32_t place = 0;
    /// The build holds machine code alone.
    bool lacks_assembly = false;

    bool is_lost() const { return kind >= Kind::lost_before_use; }
};

std::string spell_doubt(const LineDoubt& doubt);
/// A value that is missing gives no doubt.
LineDoubt read_doubt(const mi::Value& tuple);

}  // namespace gpudap::backend
