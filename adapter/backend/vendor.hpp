#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "backend/backend.hpp"
#include "base/task.hpp"
#include "link/channel.hpp"

namespace gpudap::backend {

enum class Float16 : std::uint8_t { half, bfloat };

/// All that is known of a GPU vendor before its debugger runs, or under another debugger.
class Vendor {
public:
    virtual ~Vendor() = default;

    /// Names an MI command that the vendor's debugger has, and no other gdb.
    virtual std::string_view marker_command() const = 0;
    /// Makes the backend for a running debugger that has that command.
    virtual Task<Backend> make_backend(link::Channel& channel) const = 0;
    /// Names the vendor's own build of gdbserver, if it has one.
    virtual std::string_view server_name() const { return {}; }

    /// Gives the format of the vendor's 16-bit float, or pair of them, that has this name.
    virtual std::optional<Float16> float16_format_of(std::string_view /*type*/) const { return std::nullopt; }
};

/// Asks a running debugger about an MI command. `says_it_has` reads the results.
Task<link::Reply> ask_for_command(link::Channel& channel, std::string_view operation);
bool says_it_has(const mi::Value& results);

}  // namespace gpudap::backend
