// These functions find the maths in what a user has typed, and put in its place what the debugger can compute.
#pragma once

#include <string>
#include <string_view>

#include "debugger/selection.hpp"
#include "expr/effects.hpp"

namespace gpudap::debugger {

struct Computable {
    std::string text;
    /// These are the effects on the program. The text itself may also assign to variables of the debugger's.
    expr::Effects effects = expr::Effects::none;
    /// The debugger cannot clear the sign of a NaN, which this result must not have.
    bool is_never_negative = false;
};

/// A name that the program itself defines in this frame keeps its meaning. Text with no maths costs no read.
Task<Computable> make_computable(Selection& selection, Context context, std::string expression);

/// With no frame to ask, this takes every such name for the library's.
Computable assume_computable(std::string_view expression);
/// A cast of an object to a number counts too, since that may be a 16-bit float.
bool has_maths(const expr::Tree& tree);

/// This tells whether the text assigns, or calls anything but a maths function.
bool acts_on_program(std::string_view expression);

}  // namespace gpudap::debugger
