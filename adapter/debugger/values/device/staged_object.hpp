// To read from the device, a host frame must spell the object's type, and the debugger cannot spell them all: not
// 16-bit floats, pointers, or many types in namespaces. Such an object is staged: a variable of the debugger's gets its
// type from the host's side, and then its bytes from the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/interfaces/memory.hpp"
#include "mi/command.hpp"

namespace gpudap::debugger::staged {

struct Object {
    /// This expression has the object's type and address, but only `load` gives its contents.
    std::string place;
    /// These must run before the place is used.
    std::vector<mi::Command> preparation;
};

Object object(std::string_view expression, std::string_view type, std::uint64_t address);

/// This recognises an object's place, and its repetitions and their elements.
bool is_place(std::string_view expression);
/// The result is a value that the debugger holds itself, so it has no address and cannot be assigned to.
std::string load(const backend::Memory& memory, std::string_view place);
/// This undoes `load`, and gives nothing for any other text.
std::optional<std::string> place_loaded_by(std::string_view expression);
/// This assigns to the object of that size, or to the part of it that `members` names, such as ".a[2]".
std::string store(const backend::Memory& memory, std::string_view place, std::size_t size, std::string_view members,
                  std::string_view value);

}  // namespace gpudap::debugger::staged
