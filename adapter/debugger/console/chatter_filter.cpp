#include "debugger/console/chatter_filter.hpp"

#include <algorithm>
#include <array>

namespace gpudap::debugger {
namespace {

constexpr std::array<std::string_view, 24> chatter_openings{"[Thread ",
                                                            "[New ",
                                                            "[Switching ",
                                                            "[Detaching ",
                                                            "[Inferior ",
                                                            "Using host lib",
                                                            "Reading symbols ",
                                                            "Breakpoint ",
                                                            "Temporary breakpoint ",
                                                            "Run till exit ",
                                                            "Value returned ",
                                                            "Program received ",
                                                            "Program terminated ",
                                                            "The program no longer",
                                                            "Note: breakpoint",
                                                            "Working directory ",
                                                            "Catchpoint ",
                                                            "Hardware ",
                                                            "Old value = ",
                                                            "New value = ",
                                                            "Value = ",
                                                            "(No debugging symbols found in ",
                                                            "Reading /",
                                                            "Core was generated "};

bool contains(std::string_view line, std::string_view part) {
    return line.find(part) != std::string_view::npos;
}

/// A source line looks like "22\t    float w = weigh(s);".
bool is_source_line(std::string_view line) {
    const std::size_t end = line.find_first_not_of("0123456789");
    return end > 0 && end != std::string_view::npos && line[end] == '\t';
}

/// A frame looks like "weigh (s=...) at reduce.cu:14" or "0x00007f in poll () from libc.so.6".
bool is_frame(std::string_view line) {
    if (line.starts_with("0x") && contains(line, " in ")) return true;
    return contains(line, ") at ") && mi::to_number<int>(line.substr(line.rfind(':') + 1)).has_value();
}

bool is_chatter(std::string_view line) {
    if (line.starts_with("Thread ") && (contains(line, " hit ") || contains(line, " received signal "))) return true;
    return mi::trim(line).empty() || is_source_line(line) || is_frame(line) ||
           std::ranges::any_of(chatter_openings,
                               [line](std::string_view opening) { return line.starts_with(opening); });
}

}  // namespace

std::string ChatterFilter::pass(std::string_view text) {
    lines_.feed(text);
    std::string shown;
    while (const std::optional<std::string_view> line = lines_.next()) {
        if (!is_chatter(*line) && !messages_.is_commentary(*line)) shown.append(*line).append("\n");
    }
    return shown;
}

std::string without_source_lines(std::string_view text) {
    constexpr std::string_view warning = "warning: ";
    std::string kept;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        if (!is_source_line(line.substr(line.starts_with(warning) ? warning.size() : 0))) kept += line;
        text.remove_prefix(line.size());
    }
    return kept;
}

}  // namespace gpudap::debugger
