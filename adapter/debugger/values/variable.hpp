#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/context.hpp"
#include "debugger/memory/memory_place.hpp"

namespace gpudap::debugger {

/// This handle says how to read a value's children, and is valid until the program runs.
struct Children {
    enum class Kind : std::uint8_t {
        members,
        elements,
        pointee,
        /// A pretty-printer makes them, and nobody knows how many there are.
        printed,
    };

    Kind kind = Kind::members;
    Context context;
    /// These name the debugger's variable object, and the outermost one that contains it. Elements may have none.
    std::string varobj;
    std::string root;
    /// The children are [first, first + count).
    std::size_t first = 0;
    std::size_t count = 0;
    /// A variable object keeps the values that it has read, so after a later write it must be updated.
    std::uint64_t writes_when_read = 0;
    /// Each child's `path` and `expression` are built on these.
    std::string path;
    std::string expression;
    /// The children lie in this space, unless their own types name one.
    std::optional<MemorySpace> space;
    /// The variable object is yet to be made, from `expression`.
    bool is_deferred = false;
};

struct Variable {
    std::string name;
    std::string value;
    std::string type;
    std::optional<Children> children;
    /// A user would type this to get the variable. The path is empty if no expression reaches it.
    std::string path;
    /// The debugger is given this in place of the path. The two differ for device memory that is seen from the host.
    std::string expression;
    std::string varobj;
    /// This is the place that a pointer points at, or where an array or a struct lies.
    std::optional<MemoryPlace> memory;
};

struct Page {
    std::size_t start = 0;
    /// A count of zero asks for all.
    std::size_t count = 0;

    template <typename Item>
    std::vector<Item> of(std::vector<Item> all) const {
        all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(std::min(start, all.size())));
        if (count > 0 && count < all.size()) all.resize(count);
        return all;
    }
};

}  // namespace gpudap::debugger
