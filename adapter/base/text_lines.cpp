#include "base/text_lines.hpp"

#include <fmt/format.h>
#include <boost/endian/arithmetic.hpp>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <utility>
#include <vector>

#include "base/files.hpp"

namespace gpudap {
namespace {

constexpr std::size_t bytes_per_read = std::size_t{64} << 10;

/// Gives how many units were read.
template <typename Unit>
std::size_t read_units(std::istream& stream, Unit* units, std::size_t count) {
    stream.read(reinterpret_cast<char*>(units), static_cast<std::streamsize>(count * sizeof(Unit)));
    return static_cast<std::size_t>(stream.gcount()) / sizeof(Unit);
}

/// The bytes are passed on as they are, since a log may hold a program's output in any encoding.
std::string read_utf8(std::istream& stream) {
    std::string bytes(bytes_per_read, '\0');
    bytes.resize(read_units(stream, bytes.data(), bytes.size()));
    return bytes;
}

template <typename Unit>
std::string read_utf16(std::istream& stream) {
    // The spare unit completes a character that the piece would otherwise end within.
    std::vector<Unit> units((bytes_per_read / sizeof(Unit)) + 1);
    std::size_t count = read_units(stream, units.data(), units.size() - 1);
    if (count > 0 && boost::locale::utf::utf_traits<char16_t>::trail_length(units[count - 1]) > 0)
        count += read_units(stream, &units[count], 1);
    return boost::locale::conv::utf_to_utf<char>(units.data(), units.data() + count);
}

struct Encoding {
    std::string_view mark;
    std::string (*read_piece)(std::istream&);
};

constexpr std::array<Encoding, 4> encodings{{{"\xFF\xFE", read_utf16<boost::endian::little_uint16_t>},
                                             {"\xFE\xFF", read_utf16<boost::endian::big_uint16_t>},
                                             {"\xEF\xBB\xBF", read_utf8},
                                             {"", read_utf8}}};

}  // namespace

TextDecoder::TextDecoder(std::unique_ptr<std::istream> stream, std::string name, ErrorId id)
    : stream_(std::move(stream)), name_(std::move(name)), id_(id) {
    std::string start(3, '\0');
    start.resize(read_units(*stream_, start.data(), start.size()));
    const Encoding& encoding =
        *std::ranges::find_if(encodings, [&start](const Encoding& each) { return start.starts_with(each.mark); });
    if (encoding.mark.empty() && start.find('\0') < 2) {
        throw Error(id_, name_ +
                             " has a NUL byte at its start, as UTF-16 with no byte-order mark does. Save it as UTF-8, "
                             "or with the mark.");
    }
    read_piece_ = encoding.read_piece;
    stream_->clear();
    stream_->seekg(static_cast<std::streamoff>(encoding.mark.size()));
}

std::optional<std::string> TextDecoder::next() {
    if (!stream_->good()) return std::nullopt;
    std::string piece = read_piece_(*stream_);
    if (stream_->bad()) throw Error(id_, fmt::format("Cannot read {}: {}.", name_, system_message()));
    return piece;
}

std::string as_utf8(std::string_view bytes, std::string name, ErrorId id) {
    TextDecoder decoder(std::make_unique<std::istringstream>(std::string(bytes)), std::move(name), id);
    std::string text;
    while (const std::optional<std::string> piece = decoder.next()) text += *piece;
    return text;
}

TextLines TextLines::of_file(const std::string& path) {
    if (!read_file(path, 0))
        throw Error(ErrorId::bad_recording, fmt::format("Cannot read {}: {}.", path, why_unreadable(path)));
    return {std::make_unique<std::ifstream>(path, std::ios::binary), path};
}

TextLines TextLines::of_text(std::string_view bytes, std::string name) {
    return {std::make_unique<std::istringstream>(std::string(bytes)), std::move(name)};
}

TextLines::TextLines(std::unique_ptr<std::istream> stream, std::string name)
    : decoder_(std::move(stream), std::move(name), ErrorId::bad_recording) {}

std::optional<std::string_view> TextLines::next() {
    while (true) {
        if (const std::optional<std::string_view> line = lines_.next()) return line;
        // A recording's longest line is a request or a record of the greatest size, after its time and kind.
        if (lines_.rest().size() > max_line_bytes + (2 * bytes_per_read)) {
            throw Error(ErrorId::bad_recording, fmt::format("{} has a line of more than {} MiB. Take that line out.",
                                                            name(), max_line_bytes >> 20));
        }
        const std::optional<std::string> piece = decoder_.next();
        if (!piece) break;
        lines_.feed(*piece);
    }
    if (lines_.rest().empty()) return std::nullopt;
    is_unfinished_ = true;
    lines_.finish();
    return lines_.next();
}

std::string utf8_of(const std::u32string& letters) {
    return boost::locale::conv::utf_to_utf<char>(letters);
}

}  // namespace gpudap
