#include "base/text_lines.hpp"

#include <fmt/format.h>
#include <boost/locale/encoding_utf.hpp>

#include <fstream>
#include <sstream>
#include <utility>

#include "base/files.hpp"

namespace gpudap {
namespace {

constexpr std::size_t bytes_per_read = std::size_t{64} << 10;

}  // namespace

TextLines TextLines::of_file(const std::string& path) {
    if (!read_file(path, 0))
        throw Error(ErrorId::bad_recording, fmt::format("Cannot read {}: {}.", path, why_unreadable(path)));
    return {std::make_unique<std::ifstream>(path, std::ios::binary), path};
}

TextLines TextLines::of_text(std::string_view bytes, std::string name) {
    return {std::make_unique<std::istringstream>(std::string(bytes)), std::move(name)};
}

TextLines::TextLines(std::unique_ptr<std::istream> stream, std::string name)
    : stream_(std::move(stream)), name_(std::move(name)) {
    std::string start = read(bytes_per_read);
    if (start.starts_with("\xFF\xFE") || (start.size() > 1 && start[1] == '\0')) high_byte_ = 1;
    if (start.starts_with("\xFE\xFF") || (start.size() > 1 && start[0] == '\0')) high_byte_ = 0;
    for (const std::string_view mark : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}) {
        if (!start.starts_with(mark)) continue;
        start.erase(0, mark.size());
        break;
    }
    decode(std::move(start));
}

std::string TextLines::read(std::size_t size) {
    std::string bytes(stream_->good() ? size : 0, '\0');
    stream_->read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    if (stream_->bad())
        throw Error(ErrorId::bad_recording, fmt::format("Cannot read {}: {}.", name_, system_message()));
    bytes.resize(static_cast<std::size_t>(stream_->gcount()));
    return bytes;
}

void TextLines::decode(std::string bytes) {
    if (!high_byte_) {
        lines_.feed(bytes);
        return;
    }
    const std::size_t high = *high_byte_;
    const auto unit_at = [&bytes, high](std::size_t index) {
        const auto byte = [&](std::size_t part) { return static_cast<unsigned char>(bytes[(2 * index) + part]); };
        return static_cast<char16_t>((byte(high) << 8) | byte(1 - high));
    };
    const bool ends_within_pair = bytes.size() > 1 && (unit_at((bytes.size() / 2) - 1) & 0xfc00) == 0xd800;
    if (ends_within_pair) bytes += read(2);
    std::u16string units(bytes.size() / 2, u'\0');
    for (std::size_t index = 0; index < units.size(); ++index) units[index] = unit_at(index);
    lines_.feed(boost::locale::conv::utf_to_utf<char>(units));
}

std::optional<std::string_view> TextLines::next() {
    while (true) {
        if (const std::optional<std::string_view> line = lines_.next()) return line;
        // The longest that a recording can hold is a request or a record, after its time and kind.
        if (lines_.rest().size() > max_line_bytes + (2 * bytes_per_read)) {
            throw Error(ErrorId::bad_recording, fmt::format("{} has a line of more than {} MiB. Take that line out.",
                                                            name_, max_line_bytes >> 20));
        }
        std::string bytes = read(bytes_per_read);
        if (bytes.empty()) break;
        decode(std::move(bytes));
    }
    if (lines_.rest().empty()) return std::nullopt;
    is_unfinished_ = true;
    lines_.finish();
    return lines_.next();
}

}  // namespace gpudap
