#include "debugger/python/line_table.hpp"

#include <algorithm>

namespace gpudap::debugger::python {
namespace {

/// In 3.10, each entry is a count of bytes and a change of the line.
std::int64_t change_in_pairs(std::string_view table, std::int64_t offset) {
    constexpr int no_line = -128;
    std::int64_t change = 0;
    for (; table.size() >= 2 && offset >= 0; table.remove_prefix(2)) {
        if (const auto step = static_cast<std::int8_t>(table[1]); step != no_line) change += step;
        offset -= static_cast<std::uint8_t>(table[0]);
    }
    return change;
}

/// A number has six bits in each byte, the lowest first, and its sign in its lowest bit.
std::int64_t signed_number_in(std::string_view bytes) {
    constexpr std::size_t most_bytes = 6;
    std::int64_t number = 0;
    for (std::size_t index = 0; index < std::min(bytes.size(), most_bytes); ++index) {
        number |= std::int64_t{bytes[index] & 0x3f} << (6 * index);
        if ((bytes[index] & 0x40) == 0) break;
    }
    return number % 2 == 0 ? number / 2 : -(number / 2);
}

/// Since 3.11, only the first byte of an entry has its top bit set. It holds a form, and a count of instructions.
std::int64_t change_in_locations(std::string_view table, std::int64_t offset) {
    std::int64_t change = 0;
    for (std::size_t index = 0; index < table.size() && offset >= 0; ++index) {
        const auto first = static_cast<std::uint8_t>(table[index]);
        if (first < 0x80) continue;
        const int form = (first >> 3) & 0xf;
        if (form == 11 || form == 12) change += form - 10;
        if (form == 13 || form == 14) change += signed_number_in(table.substr(index + 1));
        offset -= std::int64_t{2} * ((first & 7) + 1);
    }
    return change;
}

}  // namespace

int line_at(int minor_version, std::string_view table, int first_line, std::int64_t offset) {
    return static_cast<int>(first_line + (minor_version == 10 ? change_in_pairs : change_in_locations)(table, offset));
}

}  // namespace gpudap::debugger::python
