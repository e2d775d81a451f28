#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_code.hpp"
#include "backend/gpu_types.hpp"
#include "mi/frame.hpp"

namespace gpudap::backend {

/// Every GPU compiler names its launch stubs alike.
inline bool names_launch_stub(std::string_view function) {
    return function.starts_with("__device_stub_");
}

/// Whether the frame at this level is inlined into the next. Recursion also gives frames one address, but also one
/// name.
bool is_inlined(const std::vector<mi::Frame>& stack, std::size_t level);

/// Tells the code that a GPU's compiler adds from the user's own, and gives the advice that names its flags and tools.
class Toolchain {
public:
    virtual ~Toolchain() = default;

    /// Whether this is one of the vendor's own headers, or a file that its compiler generates.
    virtual bool is_toolkit_source(std::string_view file) const = 0;
    /// Whether this is the host function that launches a kernel, which bears the kernel's lines.
    virtual bool is_launch_stub(const mi::Frame& frame) const { return names_launch_stub(frame.function); }
    /// Finds the innermost frame that has a line and is the user's own.
    std::vector<mi::Frame>::const_iterator first_users_frame(const std::vector<mi::Frame>& stack) const;
    /// Counts the innermost frames, if all of them are the toolkit's and are inlined into a function of the user's.
    std::size_t count_inlined_toolkit_frames(const std::vector<mi::Frame>& stack) const;

    /// Gives the flag that makes a kernel's variables readable.
    virtual std::string_view debug_flag() const = 0;
    /// Says what a program that was built with less than full detail lacks, and how to build it.
    virtual std::string explain_missing_detail(std::string_view program, DebugDetail detail) const = 0;
    /// Ends the sentence "There is no source line: ", for a kernel of this name.
    virtual std::string how_to_get_lines(std::string_view kernel) const = 0;
    /// Whether this symbol is that of the function that a failed assert calls.
    virtual bool is_assert_handler(std::string_view /*symbol*/) const { return false; }
    /// Tells from its short name what a function of the toolkit waits at, if it does.
    enum class Barrier : std::uint8_t { none, grid, in_memory };
    virtual Barrier barrier_in(std::string_view /*function*/) const { return Barrier::none; }
    /// Whether the toolkit's function with this short name only reads or swaps a value that other threads write.
    virtual bool reads_atomically(std::string_view /*function*/) const { return false; }
    /// Each gives a sentence, or nothing if the vendor has no way.
    virtual std::string_view how_to_name_culprit() const { return {}; }
    virtual std::string_view how_to_keep_lines(std::string_view /*source*/, bool /*lacks_assembly*/) const {
        return {};
    }
    virtual std::string_view how_to_avoid(const Fault& /*fault*/) const { return {}; }

private:
    /// Whether a stub's caller is generated too, though it bears the kernel's name and line.
    virtual bool stub_has_wrapper() const { return false; }
};

}  // namespace gpudap::backend
