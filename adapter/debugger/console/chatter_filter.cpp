#include "debugger/console/chatter_filter.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/words.hpp"

namespace gpudap::debugger {
namespace {

using Openings = std::initializer_list<std::string_view>;

bool opens_with(std::string_view line, Openings openings) {
    return std::ranges::any_of(openings, [line](std::string_view opening) { return line.starts_with(opening); });
}

/// Whether the line is such as "Breakpoint 2.1, main ()", with a number between the opening and one of the sequels.
bool opens_with_number(std::string_view line, Openings openings, Openings sequels) {
    return std::ranges::any_of(openings, [line, sequels](std::string_view opening) {
        const std::size_t end = line.find_first_not_of("0123456789.", opening.size());
        return line.starts_with(opening) && end > opening.size() && end != std::string_view::npos &&
               opens_with(line.substr(end), sequels);
    });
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

bool opens_report_of_halt(std::string_view line) {
    if (line.starts_with("Thread ") && (contains(line, " hit ") || contains(line, " received signal "))) return true;
    return is_frame(line) || opens_with(line, {"[Switching ", "Program received ", "Program terminated "}) ||
           opens_with_number(
               line,
               {"Breakpoint ", "Temporary breakpoint ", "Catchpoint ", "Watchpoint ", "Hardware watchpoint ",
                "Hardware read watchpoint ", "Hardware access (read/write) watchpoint "},
               {", ", ": ", " (", " deleted "});
}

bool is_progress(std::string_view line) {
    return opens_with_number(line, {"Breakpoint ", "Temporary breakpoint "}, {" at "}) ||
           opens_with_number(line, {"process "}, {" is executing new program"}) ||
           opens_with(line, {"[Thread ",
                             "[New ",
                             "[Attaching ",
                             "[Detaching ",
                             "[Inferior ",
                             "Attaching to ",
                             "Remote debugging using ",
                             "Using host lib",
                             "Reading symbols ",
                             "Reading /",
                             "(No debugging symbols found in ",
                             "Working directory ",
                             "Core was generated ",
                             "Note: breakpoint",
                             "Run till exit ",
                             "Value returned ",
                             "The program no longer",
                             "Single stepping until exit ",
                             "which has no line number ",
                             "which its expression is valid."});
}

/// A breakpoint's own status tells the user all of this. Only a missing `main` explains more: why there is no stop
/// on entry.
bool is_about_pending_breakpoint(std::string_view warning) {
    if (warning.starts_with("Function \""))
        return contains(warning, "\" not defined") && !warning.starts_with("Function \"main\"");
    return opens_with(warning,
                      {"No source file named ", "No line ", "No compiled code for line ", "No symbol table is loaded",
                       "Error in re-setting breakpoint ", "Temporarily disabling breakpoints for unloaded ",
                       "failed to validate condition at location "});
}

/// These are about the system's libraries and the debugger's own build, and change nothing for the user's code.
bool is_about_installation(std::string_view warning) {
    return opens_with(warning, {"Error disabling address space randomization", "File transfers from remote targets ",
                                "Cannot parse .gnu_debugdata section", "could not find '.gnu_debugaltlink' file",
                                "Missing separate debuginfo", "Missing rpms, try",
                                "Could not load shared library symbols for linux-vdso"});
}

}  // namespace

// Only within a report do source lines and values count as chatter, since the user's own output may look like them.
bool ChatterFilter::is_console_chatter(std::string_view line) {
    // A warning of one line has already said that a script was not loaded, and why.
    if (is_in_advice_on_scripts_ || line == "To enable execution of this file add") {
        is_in_advice_on_scripts_ = !contains(line, "(gdb)");
        return true;
    }
    if (opens_report_of_halt(line)) {
        is_in_report_ = true;
        return true;
    }
    if (is_in_report_ && (is_source_line(line) || opens_with(line, {"Old value = ", "New value = ", "Value = "})))
        return true;
    return is_progress(line) || messages_.is_commentary(line);
}

std::string ChatterFilter::pass_console(std::string_view text, bool api_errors_stop) {
    lines_.feed(text);
    std::string shown;
    while (const std::optional<std::string_view> line = lines_.next()) {
        if (mi::trim(*line).empty()) {
            empty_lines_ += "\n";
            continue;
        }
        const std::string before = std::exchange(empty_lines_, {});
        if (api_errors_stop && messages_.is_drivers_log(*line)) continue;
        if (!is_console_chatter(*line)) shown.append(before).append(*line).append("\n");
    }
    return shown;
}

std::string ChatterFilter::pass_warnings(std::string_view text) {
    constexpr std::string_view label = "warning: ";
    std::string shown;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        text.remove_prefix(line.size());
        const std::string_view warning = line.substr(line.starts_with(label) ? label.size() : 0);
        if (mi::trim(line).empty()) continue;
        // Older debuggers give the reason for disabling a location on a line of its own.
        const bool reason_follows = is_about_pending_breakpoint(warning) && warning.ends_with(", disabling:\n");
        if (std::exchange(drops_next_warning_, reason_follows)) continue;
        // The debugger warns of each source line that it cannot print.
        if (is_source_line(warning) || is_about_pending_breakpoint(warning) || is_about_installation(warning)) continue;
        if (!messages_.is_commentary(line)) shown += line;
    }
    return shown;
}

void ChatterFilter::on_halt() {
    is_in_report_ = is_in_advice_on_scripts_ = false;
    empty_lines_.clear();
}

}  // namespace gpudap::debugger
