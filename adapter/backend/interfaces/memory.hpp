#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "backend/gpu_types.hpp"
#include "mi/command.hpp"

namespace gpudap::backend {

/// Spells the commands and expressions that reach a device's memory.
class Memory {
public:
    virtual ~Memory() = default;

    /// Whether the debugger can reach any space but `unified`. If not, all that would spell another throws Error.
    virtual bool has_device_memory() const = 0;
    /// Whether a host frame reads the wrong memory through a plain device pointer, and so needs `device_object`.
    virtual bool host_needs_device_casts() const = 0;

    /// Gives an expression for the object of that type at that address. Once the program uses the GPU, evaluating it
    /// fails if the address is not the device's.
    virtual std::string device_object(std::string_view type, std::uint64_t address, MemorySpace space) const = 0;
    /// Whether an expression already says, as `device_object` does, that it reads from the device.
    virtual bool names_device_memory(std::string_view expression) const = 0;
    /// Gives an expression for so many bytes as one value.
    virtual std::string byte_array(MemorySpace space, std::uint64_t address, std::size_t size) const = 0;
    /// Only a debugger whose host frames need casts has these two. The first gives the device's bytes at the address
    /// of an object of any type, and the second casts a value so that it can be assigned to those.
    virtual std::string device_bytes_of(std::string_view /*object*/) const { return {}; }
    virtual std::string as_device_bytes(std::string_view /*value*/, std::size_t /*size*/) const { return {}; }

    /// An address in a block's shared memory may also name the block within its cluster. This gives only the offset.
    virtual std::uint64_t offset_in_shared(std::uint64_t address) const { return address; }

    /// The space may be any but `unified`. The read fails whole if any byte is out of reach.
    virtual mi::Command read_memory(MemorySpace space, std::uint64_t address, std::size_t size) const = 0;
    virtual mi::Command write_memory(MemorySpace space, std::uint64_t address, std::string_view bytes) const = 0;
};

}  // namespace gpudap::backend
