// CPython keeps its frames in structures of its own. These say where their members lie in each version.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gpudap::debugger::python {

/// Each number is an offset in bytes, in a build for 64 bits.
struct Layout {
    int minor_version = 0;
    std::size_t first_interpreter = 0;
    std::size_t next_interpreter = 0;
    std::size_t first_thread = 0;
    std::size_t next_thread = 0;
    /// This holds the thread's `pthread_t`.
    std::size_t thread_id = 0;
    std::size_t current_frame = 0;
    std::size_t caller = 0;
    std::size_t code = 0;
    std::size_t instruction = 0;
    /// This byte tells where one call of the interpreter's loop begins.
    std::size_t owner = 0;
    std::size_t file = 0;
    std::size_t name = 0;
    std::size_t line_table = 0;
    std::size_t first_line = 0;
    std::size_t bytecode = 0;
    std::size_t ascii_text = 0;
    std::size_t bytes_size = 16;
    std::size_t bytes_content = 32;
    std::size_t text_length = 16;
    std::size_t text_state = 32;
    /// In 3.11 and 3.12, `current_frame` leads to a record on the C stack, which has the frame here.
    std::optional<std::size_t> frame_in_record;
    /// With no global lock, each thread runs a copy of the bytecode.
    bool has_copies = false;
    std::size_t copy_index = 0;
    std::size_t copies = 0;
};

/// So much of the start of `_PyRuntime` is needed.
inline constexpr std::size_t runtime_header_size = 1024;

/// There is no layout for a version that is too old or too new.
std::optional<Layout> layout_of(int minor_version, std::string_view runtime_header);

}  // namespace gpudap::debugger::python
