// These functions tell from the text what evaluating it may change. They cannot see an overloaded operator or a macro.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "expr/tree.hpp"

namespace gpudap::expr {

enum class Effects : std::uint8_t {
    none,
    /// The text assigns nothing, but only the debugger can tell whether it calls. `(f)(x)` is such a text, and so is
    /// one that does not parse. It is harmless while the debugger is forbidden to call functions.
    possible_call,
    assigns_or_calls,
};

/// The node assigns to its first operand, or counts it up or down.
bool is_write(const Node& node);

/// `inert_calls` are nodes of the tree that look like calls, and will not be made as such.
Effects effects_of(const Tree& tree, std::span<const Node* const> inert_calls = {});

/// Use this test before an evaluation that may call functions.
bool may_have_side_effects(std::string_view text);
/// Use this test before an evaluation that may not, so that a cast such as `(real)(x)` is let through.
bool assigns_or_calls(std::string_view text);

/// This says whether the text may change something even while the debugger is forbidden to call functions.
bool acts_without_calls(std::string_view text);

/// This finds the first operator that assigns to or increments anything but a variable of the debugger's.
std::optional<Span> first_write_to_program(const Tree& tree);

}  // namespace gpudap::expr
