// These types read and write the recording file, which docs/recordings.md describes.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_lines.hpp"
#include "link/link.hpp"
#include "mi/record.hpp"

namespace gpudap::recording {

inline constexpr std::string_view recording_signature = "gpu-dap-recording";
inline constexpr int recording_version = 2;
/// A `file` entry with this subject says that the debugger could answer through files.
inline constexpr std::string_view shared_files_question = "shared";

/// An entry is one line of a recording.
struct Entry {
    /// The file gives seconds to four decimals.
    using Time = std::chrono::duration<std::int64_t, std::ratio<1, 10'000>>;

    /// docs/recordings.md gives the meaning of each kind, under its name here.
    enum class Kind : std::uint8_t {
        debugger,
        request,
        answer,
        command,
        mi,
        output,
        notice,
        stop,
        source,
        closed,
        file,
        warning,
        bytes,
        triage,
    };

    Kind kind = Kind::mi;
    std::string text;
    /// The subject is a command's context, a source's path, or what a `file` or `triage` entry is about.
    std::string subject;
    link::Effect effect = link::Effect::read;
    mi::Token token = 0;
    /// Time counts from the start of the recording.
    Time time{};

    bool operator==(const Entry&) const = default;
};

/// Gives a command as a recording holds it. The path of an answer file differs in each run, so it is left out.
std::string recorded_command(const link::Request& request);

struct Recording {
    std::vector<Entry> entries;
    /// The file ends in the middle of a line, which is left out.
    bool cut_short = false;

    /// Both give the first such entry, or null.
    const Entry* find(Entry::Kind kind) const;
    const Entry* find(Entry::Kind kind, std::string_view subject) const;
};

/// Reads a recording of any version one entry at a time, and gives the entries that the present version would hold.
class EntryReader {
public:
    /// A file that is no recording, or a line that is damaged, is an Error.
    explicit EntryReader(TextLines lines);
    std::optional<Entry> next();
    bool is_cut_short() const { return is_cut_short_; }

private:
    std::optional<std::string_view> next_line();

    TextLines lines_;
    /// For an earlier version, this gives the entries to insert after each one in the file.
    std::function<std::vector<Entry>(const Entry&)> migrate_;
    std::deque<Entry> inserted_;
    std::size_t line_number_ = 0;
    bool is_cut_short_ = false;
};

/// Both end in a newline.
std::string format_header();
std::string format_entry(const Entry& entry);

/// `name` is for error messages. All three throw as EntryReader does.
Recording parse_recording(std::string_view content, const std::string& name);
Recording load_recording(const std::string& path);
/// Checks the whole file, and keeps only what does not grow with the run: the launch, the sources and the end.
Recording load_outline(const std::string& path);

}  // namespace gpudap::recording
