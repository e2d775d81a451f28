#include "cli/replay/expectation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "backend/short_names.hpp"
#include "base/files.hpp"
#include "base/output_file.hpp"
#include "base/text_lines.hpp"
#include "cli/printable.hpp"
#include "mi/text.hpp"

namespace gpudap::cli {
namespace {

constexpr std::string_view expectation_signature = "gpu-dap-expectation ";
constexpr int expectation_version = 3;

/// These numbers differ from run to run. Each is known by what comes before it, and by its fewest digits.
constexpr std::array<std::pair<std::string_view, std::size_t>, 6> unsteady_numbers{
    {{"0x", 6}, {"process ", 1}, {"pid ", 1}, {"LWP ", 1}, {" sm ", 1}, {"SM ", 1}}};

std::string without_unsteady_numbers(std::string line) {
    for (const auto& [label, fewest_digits] : unsteady_numbers) {
        for (std::size_t at = line.find(label); at != std::string::npos; at = line.find(label, at)) {
            at += label.size();
            const std::size_t end = line.find_first_not_of(label == "0x" ? "0123456789abcdef" : "0123456789", at);
            const std::size_t digits = std::min(end, line.size()) - at;
            if (digits >= fewest_digits) line.replace(at, digits, "*");
        }
    }
    return line;
}

/// What the program printed, and the text of its strings, are its results. Version 1 masked those too, so its files can
/// be compared only with text that is masked alike.
std::string steadied(std::string_view line, int version) {
    if (version == 1) return without_unsteady_numbers(std::string(line));
    if (line.starts_with("| ")) return std::string(line);
    std::string steady;
    for (std::size_t start = line.find('"'); start != std::string_view::npos; start = line.find('"')) {
        std::size_t end = start;
        const bool is_character = line.substr(0, start).ends_with('\'') && line.substr(start + 1).starts_with('\'');
        if (is_character) {
            ++end;
        } else if (!mi::unquote(line, end)) {
            // The string has been cut short.
            end = line.size();
        }
        steady += without_unsteady_numbers(std::string(line.substr(0, start))).append(line.substr(start, end - start));
        line.remove_prefix(end);
    }
    return steady + without_unsteady_numbers(std::string(line));
}

/// Before version 3, the names of frames and kernels were whole. So both sides are cut down to what they have in
/// common.
std::string with_short_name(std::string line) {
    constexpr std::string_view kernel_label = ", in GPU: ";
    constexpr std::size_t kernel_letters_compared = 20;
    if (line.starts_with("  #")) {
        const std::size_t start = line.find(' ', 2) + 1;
        const std::size_t size = line.rfind(" at ") - start;
        return line.replace(start, size, backend::short_function_name(line.substr(start, size)));
    }
    if (!line.starts_with("Stop ") || line.find(kernel_label) == std::string::npos) return line;
    const std::size_t start = line.find(kernel_label) + kernel_label.size();
    const std::size_t size = line.rfind(" block ") - start;
    const std::string name = backend::short_function_name(line.substr(start, size));
    return line.replace(start, size, name.substr(name.rfind(':') + 1, kernel_letters_compared));
}

std::vector<std::string> steady_lines(TextLines text, int version) {
    std::vector<std::string> lines;
    while (const std::optional<std::string_view> line = text.next()) {
        if (mi::trim(*line).empty()) continue;
        const std::string steady = steadied(line->substr(0, line->find_last_not_of(" \t") + 1), version);
        lines.push_back(version < 3 ? with_short_name(steady) : steady);
    }
    return lines;
}

struct Expectation {
    int version = expectation_version;
    std::vector<std::string> lines;
};

Expectation read_expectation(const std::string& path) {
    if (!read_file(path, 0))
        throw Error(ErrorId::bad_recording,
                    fmt::format("Cannot read {}: {}. --update writes it.", path, why_unreadable(path)));
    TextLines text = TextLines::of_file(path);
    std::optional<std::string_view> first = text.next();
    while (first && mi::trim(*first).empty()) first = text.next();
    const std::string_view header = mi::trim(first.value_or(""));
    const std::optional<int> version = header.starts_with(expectation_signature)
                                           ? mi::to_number<int>(header.substr(expectation_signature.size()))
                                           : std::nullopt;
    if (!version)
        throw Error(ErrorId::bad_recording, path + " is not an expectation file. Choose another name for --expect.");
    if (*version > expectation_version)
        throw Error(ErrorId::bad_recording,
                    fmt::format("{} is in expectation format {}, and this gpu-dap reads up to {}. Upgrade gpu-dap.",
                                path, *version, expectation_version));
    return {*version, steady_lines(std::move(text), *version)};
}

}  // namespace

void write_expectation(const std::string& path, const std::string& summary) {
    // The reader refuses any other file, and says why.
    OutputFile file(path,
                    {[](const std::string& earlier) { return read_expectation(earlier).version > 0; }, "is damaged."});
    file.write(fmt::format("{}{}\n", expectation_signature, expectation_version));
    for (const std::string& line : steady_lines(TextLines::of_text(summary, "The summary"), expectation_version))
        file.write(line + "\n");
    file.commit();
}

// Lines are compared in place: stops are numbered, so one more or fewer changes all that follow anyway.
std::string compare_with_expectation(const std::string& path, const std::string& summary) {
    auto [version, expected] = read_expectation(path);
    std::vector<std::string> found = steady_lines(TextLines::of_text(summary, "The summary"), version);
    while (!expected.empty() && !found.empty() && expected.back() == found.back()) {
        expected.pop_back();
        found.pop_back();
    }
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(expected, found).in1 - expected.begin());
    std::string diff;
    for (std::size_t index = same; index < std::max(expected.size(), found.size()); ++index) {
        if (index < expected.size() && index < found.size() && expected[index] == found[index]) continue;
        if (index < expected.size()) diff += "-" + printable(expected[index]) + "\n";
        if (index < found.size()) diff += "+" + found[index] + "\n";
    }
    return diff;
}

}  // namespace gpudap::cli
