// Beside a pointer to characters, the debugger prints text that it takes from the host's memory, even in a GPU frame.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/interfaces/memory.hpp"
#include "debugger/selection.hpp"
#include "debugger/values/device/address_finder.hpp"

namespace gpudap::debugger {

/// This removes the text beside each pointer in a value.
std::string without_pointer_text(std::string_view value);

class PointerText {
public:
    struct Value {
        std::string* text;
        /// In a GPU frame, the value's pointers point into this space.
        backend::MemorySpace space = backend::MemorySpace::generic;
    };

    PointerText(Selection& selection, AddressFinder& addresses, const backend::Memory& memory)
        : selection_(selection), addresses_(addresses), memory_(memory) {}

    /// This puts the device's text beside each pointer into the device, or none if it cannot be read.
    Task<> correct(Context context, std::vector<Value> values);

private:
    Selection& selection_;
    AddressFinder& addresses_;
    const backend::Memory& memory_;
};

}  // namespace gpudap::debugger
