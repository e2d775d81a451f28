#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "mi/value.hpp"

namespace gpudap::mi {

/// A local or an argument. With `--all-values` there is no type; with `--simple-values`, no value for an aggregate.
struct Variable {
    std::string name;
    std::string type;
    std::optional<std::string> value;
    bool is_argument = false;
};

/// A variable object: the debugger's handle on an expression, or on one child of another variable object.
struct Varobj {
    std::string name;
    /// For a child, this is its member name or its index.
    std::string expression;
    std::string type;
    std::string value;
    std::size_t child_count = 0;
    /// A pretty-printer supplies the children, and `child_count` counts only those fetched so far.
    bool dynamic = false;
    bool has_more = false;
    std::string display_hint;

    /// C++ members sit under children named `public`, `protected` and `private`, which have no type.
    bool is_access_group() const;
};

/// Reads the results of `-stack-list-variables`. A shadowed name is listed again, innermost first.
std::vector<Variable> read_variables(const Value& results);
/// Reads the results of `-var-create`, or one child.
Varobj read_varobj(const Value& tuple);
/// Reads the results of `-var-list-children`.
std::vector<Varobj> read_children(const Value& results);

/// Reads the results of `-symbol-info-variables`, which have no values.
std::vector<Variable> read_global_variables(const Value& results);

}  // namespace gpudap::mi
