#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/tree.hpp"

namespace gpudap::expr {

/// This finds, from left to right, each name that the debugger looks up in the frame. Members, types and the debugger's
/// own variables are left out. In text that does not parse, every word that could be such a name counts.
std::vector<Span> free_names(const Tree& tree);
std::vector<std::string> names_in(std::string_view expression);

/// This spells a name and the members that `.` reaches from it with no spaces, as in "threadIdx.x". Any other node has
/// no path.
std::optional<std::string> path_of(const Tree& tree, const Node& node);

struct MemberOfName {
    Span name;
    Span member;
};

/// This finds, from left to right, each `name.member` whose name is free. This also works on text that does not parse,
/// such as a whole `printf` command.
std::vector<MemberOfName> members_of_names(const Tree& tree);

struct Replacement {
    Span span;
    std::string text;
};

/// The replacements must go from left to right and must not overlap. The rest of the text stays as it was typed.
std::string substitute(std::string_view source, std::span<const Replacement> replacements);
/// This puts an expression, in brackets, in place of each free name or debugger's variable that has one.
std::string with_names_replaced(std::string_view source, const std::map<std::string, std::string>& expressions);

}  // namespace gpudap::expr
