#include "link/mi_lines.hpp"

#include <fmt/format.h>

namespace gpudap::link {
namespace {

std::string stand_in_for(std::string_view start) {
    // The fields that are whole still say where the halt is.
    if (start.starts_with("*stopped")) return std::string(start) + ",";
    const std::string complaint =
        fmt::format("The debugger sent a line of more than {} MiB, which is left out.", max_line_bytes >> 20);
    if (const std::optional<mi::Token> token = mi::answered_token(mi::parse_line(start)))
        return fmt::format("{}^error,msg={}", *token, mi::quote(complaint + " Ask for less at a time."));
    return "&" + mi::quote(complaint + "\n");
}

}  // namespace

void MiLines::feed(std::string_view bytes) {
    if (is_dropping_) {
        const std::size_t end = bytes.find('\n');
        if (end == std::string_view::npos) return;
        bytes.remove_prefix(end + 1);
        is_dropping_ = false;
    }
    lines_.feed(bytes);
}

std::optional<std::string_view> MiLines::next() {
    constexpr std::size_t bytes_kept = 4096;
    const std::optional<std::string_view> line = lines_.next();
    if (line || lines_.rest().size() <= max_line_bytes) return line;
    stand_in_ = stand_in_for(lines_.rest().substr(0, bytes_kept));
    // Assigning to the splitter would keep its memory.
    mi::LineSplitter empty;
    std::swap(lines_, empty);
    is_dropping_ = true;
    return stand_in_;
}

}  // namespace gpudap::link
