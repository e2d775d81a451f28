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

/// How to get at a value's children. Valid until the program runs.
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
    /// The debugger's variable object, and the outermost one that it is part of. Elements may have none.
    std::string varobj;
    std::string root;
    /// The children are [first, first + count).
    std::size_t first = 0;
    std::size_t count = 0;
    /// A variable object keeps the values that it has read, so after a later write it must be updated.
    std::uint64_t writes_when_read = 0;
    /// What the children's `path` and `expression` are built on.
    std::string path;
    std::string expression;
    /// Where the children lie, if their own types do not say.
    std::optional<MemorySpace> space;
    /// The variable object is yet to be made, from `expression`.
    bool is_deferred = false;
};

struct Variable {
    std::string name;
    std::string value;
    std::string type;
    std::optional<Children> children;
    /// What a user would type to get it. Empty if nothing reaches it.
    std::string path;
    /// What the debugger must be given for that. It differs for device memory that is seen from the host.
    std::string expression;
    std::string varobj;
    /// What a pointer points at, or where an array or a struct lies.
    std::optional<MemoryPlace> memory;
};

struct Page {
    std::size_t start = 0;
    /// Zero for all.
    std::size_t count = 0;

    template <typename Item>
    std::vector<Item> of(std::vector<Item> all) const {
        all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(std::min(start, all.size())));
        if (count > 0 && count < all.size()) all.resize(count);
        return all;
    }
};

}  // namespace gpudap::debugger
