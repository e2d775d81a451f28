// This file knows which members hold the elements of each library's containers, so that no call or Python is needed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// Each text is an expression. Those that a container has no use for are empty.
struct ContainerLayout {
    /// This is an array, or a pointer to the first element.
    std::string elements;
    bool holds_its_elements = false;
    std::string size;
    /// A size above this is garbage.
    std::string capacity;
    /// An array of numba's has a length, and a step in bytes, for each dimension.
    std::vector<std::string> lengths;
    std::vector<std::string> strides;

    /// This builds the expression for one element. Throws Error unless there is an index for each dimension.
    std::string element_at(const std::vector<std::string>& indices) const;
};

/// Only types are asked about, because the object may lie behind a pointer that is null just now.
Task<std::optional<ContainerLayout>> find_container_layout(Selection& selection, Context context, std::string object);

/// The debugger reads the shape and strides of numba's int64 arrays from the host's memory, unless a launch has had
/// numba describe them in another way. This throws Error if the expression takes such a shape or stride.
Task<> require_readable_shapes(Selection& selection, Context context, std::string expression);

/// This tells from a variable's listing whether `find_container_layout` is worth its reads. It leaves out
/// `std::vector` and `std::string`, which the presenter reads in one batch with all else.
bool is_listed_like_container(std::string_view bare_type, std::string_view value);

/// A class's name is split into its last part and its template arguments, as "array", "int" and "3".
struct TemplateName {
    std::string name;
    std::vector<std::string> arguments;
};
TemplateName split_template_name(std::string_view type);

}  // namespace gpudap::debugger
