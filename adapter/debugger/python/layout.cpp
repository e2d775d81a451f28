#include "debugger/python/layout.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace gpudap::debugger::python {
namespace {

constexpr int oldest_version = 10;

constexpr Layout layout_of_3_10{.minor_version = 10,
                                .first_interpreter = 32,
                                .first_thread = 8,
                                .next_thread = 8,
                                .thread_id = 176,
                                .current_frame = 24,
                                .caller = 24,
                                .code = 32,
                                .instruction = 96,
                                .file = 104,
                                .name = 112,
                                .line_table = 120,
                                .first_line = 40,
                                .ascii_text = 48};
constexpr Layout layout_of_3_11{.minor_version = 11,
                                .first_interpreter = 40,
                                .first_thread = 16,
                                .next_thread = 8,
                                .thread_id = 152,
                                .current_frame = 56,
                                .caller = 48,
                                .code = 32,
                                .instruction = 56,
                                .owner = 68,
                                .file = 112,
                                .name = 128,
                                .line_table = 136,
                                .first_line = 72,
                                .bytecode = 184,
                                .ascii_text = 48,
                                .frame_in_record = 8};
constexpr Layout layout_of_3_12{.minor_version = 12,
                                .first_interpreter = 40,
                                .first_thread = 72,
                                .next_thread = 8,
                                .thread_id = 136,
                                .current_frame = 56,
                                .caller = 8,
                                .code = 0,
                                .instruction = 56,
                                .owner = 70,
                                .file = 112,
                                .name = 128,
                                .line_table = 136,
                                .first_line = 68,
                                .bytecode = 192,
                                .ascii_text = 40,
                                .frame_in_record = 0};
constexpr std::array fixed_layouts{layout_of_3_10, layout_of_3_11, layout_of_3_12};

/// Since 3.13, the runtime begins with a table of offsets. These are the places in that table, counted in words.
struct TablePlaces {
    std::size_t next_thread;
    std::size_t current_frame;
    std::size_t thread_id;
    std::size_t caller;
    std::size_t file;
    std::size_t bytes_size;
};
constexpr std::array<TablePlaces, 3> table_places{
    {{21, 23, 24, 29, 35, 65}, {24, 26, 27, 32, 40, 75}, {24, 26, 30, 40, 48, 87}}};

Layout read_table(int minor_version, const TablePlaces& at, std::string_view header) {
    std::array<std::uint64_t, runtime_header_size / 8> words{};
    std::memcpy(words.data(), header.data(), std::min(header.size(), sizeof words));
    Layout layout{.minor_version = minor_version,
                  .first_interpreter = words.at(5),
                  .next_interpreter = words.at(8),
                  .first_thread = words.at(9),
                  .next_thread = words.at(at.next_thread),
                  .thread_id = words.at(at.thread_id),
                  .current_frame = words.at(at.current_frame),
                  .caller = words.at(at.caller),
                  .code = words.at(at.caller + 1),
                  .instruction = words.at(at.caller + 2),
                  .owner = words.at(at.caller + 4),
                  .file = words.at(at.file),
                  .name = words.at(at.file + 2),
                  .line_table = words.at(at.file + 3),
                  .first_line = words.at(at.file + 4),
                  .bytecode = words.at(at.file + 8),
                  .ascii_text = words.at(at.bytes_size + 5),
                  .bytes_size = words.at(at.bytes_size),
                  .bytes_content = words.at(at.bytes_size + 1),
                  .text_length = words.at(at.bytes_size + 4),
                  .text_state = words.at(at.bytes_size + 3)};
    layout.has_copies = words.at(2) != 0 && minor_version >= 14;
    layout.copy_index = layout.has_copies ? words.at(at.caller + 6) : 0;
    layout.copies = layout.has_copies ? words.at(at.file + 9) : 0;
    return layout;
}

}  // namespace

std::optional<Layout> layout_of(int minor_version, std::string_view runtime_header) {
    const auto index = static_cast<std::size_t>(minor_version - oldest_version);
    if (index < fixed_layouts.size()) return fixed_layouts.at(index);
    if (index - fixed_layouts.size() >= table_places.size() || !runtime_header.starts_with("xdebugpy"))
        return std::nullopt;
    return read_table(minor_version, table_places.at(index - fixed_layouts.size()), runtime_header);
}

}  // namespace gpudap::debugger::python
