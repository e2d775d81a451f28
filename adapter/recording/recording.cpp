#include "recording/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <utility>

#include "base/error.hpp"
#include "mi/parser.hpp"
#include "recording/version_1.hpp"

namespace gpudap::recording {
namespace {

using Kind = Entry::Kind;

// These words are part of the file format, and are in the order of their enums.
constexpr std::array<std::string_view, 14> kind_names{"debugger", "request", "answer", "command", "mi",
                                                      "output",   "notice",  "stop",   "source",  "closed",
                                                      "file",     "warning", "bytes",  "triage"};
constexpr std::array<std::string_view, 7> effect_names{"read", "write",     "select", "proceed",
                                                       "step", "interrupt", "control"};

/// Entries of these kinds never hold a line break, and are easier to read and search unquoted.
bool is_verbatim(Kind kind) {
    return kind == Kind::request || kind == Kind::answer || kind == Kind::mi || kind == Kind::stop;
}

bool has_subject(Kind kind) {
    return kind == Kind::source || kind == Kind::file || kind == Kind::triage;
}

/// Takes the fields of one line from the left, and throws std::invalid_argument for one that is malformed.
class Fields {
public:
    explicit Fields(std::string_view line) : rest_(line) {}

    std::string_view word() {
        const std::string_view taken = rest_.substr(0, rest_.find(' '));
        skip(taken.size());
        return taken;
    }

    template <typename Enum, std::size_t size>
    Enum keyword(const std::array<std::string_view, size>& names) {
        const std::string_view taken = word();
        const auto found = std::ranges::find(names, taken);
        if (found == names.end()) throw std::invalid_argument("unknown word " + mi::quote(taken.substr(0, 40)));
        return static_cast<Enum>(found - names.begin());
    }

    std::string quoted() {
        std::size_t end = 0;
        std::optional<std::string> text = mi::unquote(rest_, end);
        if (!text) throw std::invalid_argument("expected a quoted string");
        skip(end);
        return std::move(*text);
    }

    std::string_view rest() const { return rest_; }

private:
    void skip(std::size_t size) { rest_.remove_prefix(std::min(size + 1, rest_.size())); }

    std::string_view rest_;
};

constexpr std::chrono::seconds second{1};

/// A time that cannot be read counts as the start, since no answer depends on it.
Entry::Time parse_time(std::string_view text) {
    const std::size_t point = std::min(text.find('.'), text.size());
    std::string decimals(text.substr(std::min(point + 1, text.size())));
    decimals.resize(4, '0');
    return (second * mi::to_number<std::uint32_t>(text.substr(0, point)).value_or(0)) +
           Entry::Time(mi::to_number<std::uint32_t>(decimals).value_or(0));
}

Entry parse_entry(std::string_view line) {
    Fields fields(line);
    const Entry::Time time = parse_time(fields.word());
    Entry entry{.kind = fields.keyword<Kind>(kind_names), .time = time};
    if (entry.kind == Kind::command) {
        entry.effect = fields.keyword<link::Effect>(effect_names);
        entry.subject = fields.quoted();
        const std::size_t dash = fields.rest().find('-');
        const std::optional<mi::Token> token = mi::to_number<mi::Token>(fields.rest().substr(0, dash));
        if (!token || dash == std::string_view::npos) throw std::invalid_argument("expected a token and a command");
        entry.token = *token;
        entry.text = mi::trim(fields.rest().substr(dash));
        return entry;
    }
    if (has_subject(entry.kind)) entry.subject = fields.quoted();
    entry.text = is_verbatim(entry.kind) ? std::string(fields.rest()) : fields.quoted();
    return entry;
}

int read_version(std::string_view line, const std::string& name) {
    Fields fields(mi::trim(line));
    const bool signed_by_us = fields.word() == recording_signature;
    const int version = mi::to_number<int>(fields.rest()).value_or(0);
    if (!signed_by_us || version < 1) {
        throw Error(ErrorId::bad_recording,
                    fmt::format("{} is not a gpu-dap recording: it does not start with '{} VERSION'. The launch key "
                                "'record' makes one.",
                                name, recording_signature));
    }
    if (version > recording_version) {
        throw Error(ErrorId::bad_recording,
                    fmt::format("{} is in recording format {}, and this gpu-dap reads up to {}. Upgrade gpu-dap.", name,
                                version, recording_version));
    }
    return version;
}

Recording collect_entries(TextLines lines, bool only_outline) {
    EntryReader reader(std::move(lines));
    Recording recording;
    bool has_launched = false;
    while (std::optional<Entry> entry = reader.next()) {
        has_launched = has_launched || entry->kind == Kind::command;
        if (!only_outline || !has_launched || entry->kind == Kind::source || entry->kind == Kind::closed)
            recording.entries.push_back(std::move(*entry));
    }
    recording.cut_short = reader.is_cut_short();
    return recording;
}

}  // namespace

const Entry* Recording::find(Entry::Kind kind) const {
    const auto found = std::ranges::find(entries, kind, &Entry::kind);
    return found != entries.end() ? &*found : nullptr;
}

const Entry* Recording::find(Entry::Kind kind, std::string_view subject) const {
    const auto found = std::ranges::find_if(
        entries, [&](const Entry& entry) { return entry.kind == kind && entry.subject == subject; });
    return found != entries.end() ? &*found : nullptr;
}

std::string recorded_command(const link::Request& request) {
    std::string text = request.command.text();
    if (request.answer_file.empty()) return text;
    const std::string quoted = mi::quote(request.answer_file);
    const std::string_view path = std::string_view(quoted).substr(1, quoted.size() - 2);
    const std::size_t start = text.find(path);
    return start != std::string::npos ? text.replace(start, path.size(), "<file>") : text;
}

std::string format_header() {
    return fmt::format("{} {}\n", recording_signature, recording_version);
}

std::string format_entry(const Entry& entry) {
    std::string line = fmt::format("{}.{:04} {} ", entry.time / second, (entry.time % second).count(),
                                   kind_names.at(static_cast<std::size_t>(entry.kind)));
    if (entry.kind == Kind::command) {
        return line + fmt::format("{} {} {}{}\n", effect_names.at(static_cast<std::size_t>(entry.effect)),
                                  mi::quote(entry.subject), entry.token, entry.text);
    }
    if (has_subject(entry.kind)) line += mi::quote(entry.subject) + " ";
    return line + (is_verbatim(entry.kind) ? entry.text : mi::quote(entry.text)) + "\n";
}

EntryReader::EntryReader(TextLines lines) : lines_(std::move(lines)) {
    if (read_version(next_line().value_or(""), lines_.name()) == 1)
        migrate_ = [migration = Version1Migration()](const Entry& entry) mutable {
            return migration.entries_after(entry);
        };
    is_cut_short_ = lines_.is_unfinished();
}

std::optional<std::string_view> EntryReader::next_line() {
    while (const std::optional<std::string_view> line = lines_.next()) {
        ++line_number_;
        if (!mi::trim(*line).empty() && !line->starts_with('#')) return line;
    }
    return std::nullopt;
}

std::optional<Entry> EntryReader::next() {
    if (!inserted_.empty()) {
        Entry entry = std::move(inserted_.front());
        inserted_.pop_front();
        return entry;
    }
    const std::optional<std::string_view> line = next_line();
    is_cut_short_ = is_cut_short_ || (line && lines_.is_unfinished());
    if (!line || is_cut_short_) return std::nullopt;
    try {
        Entry entry = parse_entry(*line);
        if (migrate_) std::ranges::move(migrate_(entry), std::back_inserter(inserted_));
        return entry;
    } catch (const std::invalid_argument& fault) {
        throw Error(ErrorId::bad_recording,
                    fmt::format("{}:{}: {}. The recording is damaged; the lines above this one open by themselves.",
                                lines_.name(), line_number_, fault.what()));
    }
}

Recording parse_recording(std::string_view content, const std::string& name) {
    return collect_entries(TextLines::of_text(content, name), false);
}

Recording load_recording(const std::string& path) {
    return collect_entries(TextLines::of_file(path), false);
}

Recording load_outline(const std::string& path) {
    return collect_entries(TextLines::of_file(path), true);
}

}  // namespace gpudap::recording
