#include "session/launch/env_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "base/error.hpp"
#include "base/text_lines.hpp"
#include "mi/text.hpp"

namespace gpudap::session {
namespace {

class EnvFileReader {
public:
    EnvFileReader(std::string_view content, std::string name) : name_(std::move(name)) {
        for (std::size_t at = 0; at < content.size(); ++at) {
            if (!content.substr(at).starts_with("\r\n")) text_ += content[at] == '\r' ? '\n' : content[at];
        }
    }

    EnvironmentChanges read() {
        EnvironmentChanges variables;
        if (text_.find('\0') != std::string::npos) fail("holds a NUL. Save the file as UTF-8 text");
        while (at_ < text_.size()) {
            skip_blanks();
            if (!at_line_end() && !take_command(variables)) {
                const std::string name = take_name();
                variables[name] = take_value();
            }
            at_ = line_end() + 1;
        }
        return variables;
    }

private:
    [[noreturn]] void fail(std::string_view fault) const {
        const auto line = 1 + std::ranges::count(std::string_view(text_).substr(0, at_), '\n');
        throw Error(ErrorId::launch_failed, fmt::format("Line {} of {} {}.", line, name_, fault));
    }

    std::size_t line_end() const { return std::min(text_.find('\n', at_), text_.size()); }
    bool at_line_end() const { return at_ == line_end() || text_[at_] == '#'; }
    void skip_blanks() { at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size()); }

    /// Reads the line if it is `unset NAME...`, or `export NAME...`, which has nothing to do: all are exported.
    bool take_command(EnvironmentChanges& variables) const {
        std::istringstream words(text_.substr(at_, line_end() - at_));
        std::string command;
        words >> command;
        if (command != "unset" && command != "export") return false;
        std::vector<std::string> names;
        for (std::string word; words >> word && !word.starts_with('#');) {
            if (word.find('=') != std::string::npos) return false;
            if (word != "-v") names.push_back(word);
        }
        const auto is_name = [](const std::string& word) {
            return !word.starts_with('-') && word.find_first_of("$;&|*'\"`") == std::string::npos;
        };
        if (names.empty() || !std::ranges::all_of(names, is_name))
            fail(fmt::format("must have only the names of variables after '{}'", command));
        if (command == "export") return true;
        for (const std::string& name : names) variables[name] = std::nullopt;
        return true;
    }

    std::string take_name() {
        const std::size_t equals = text_.find('=', at_);
        if (equals >= line_end()) fail("is not NAME=VALUE or 'unset NAME'. No shell runs this file");
        std::string_view name = mi::trim(std::string_view(text_).substr(at_, equals - at_));
        if (name.starts_with("export ") || name.starts_with("export\t"))
            name = mi::trim(name.substr(name.find_first_of(" \t")));
        if (name.empty() || name.find_first_of(" \t") != std::string_view::npos)
            fail("has no name, or a space in its name");
        at_ = equals + 1;
        return std::string(name);
    }

    std::string take_value() {
        const std::size_t start = at_;
        skip_blanks();
        if (at_ < text_.size() && (text_[at_] == '"' || text_[at_] == '\'')) return take_quoted();
        const std::string_view rest = std::string_view(text_).substr(start, line_end() - start);
        return std::string(mi::trim(rest.substr(0, std::min(rest.find(" #"), rest.find("\t#")))));
    }

    std::string take_quoted() {
        constexpr std::string_view escapes = "ntr\"\\$";
        constexpr std::string_view meanings = "\n\t\r\"\\$";
        const char quote = text_[at_];
        std::string value;
        std::size_t end = at_ + 1;
        for (; end < text_.size() && text_[end] != quote; ++end) {
            const std::size_t escape =
                quote == '"' && text_[end] == '\\' ? escapes.find(text_[end + 1]) : std::string::npos;
            value += escape != std::string::npos ? meanings[escape] : text_[end];
            if (escape != std::string::npos) ++end;
        }
        if (end == text_.size()) fail("opens a quote that is never closed");
        at_ = end + 1;
        skip_blanks();
        if (!at_line_end()) fail("goes on after its closing quote. Put the whole value in the quotes");
        return value;
    }

    std::string name_;
    std::string text_;
    std::size_t at_ = 0;
};

}  // namespace

EnvironmentChanges parse_env_file(std::string_view content, const std::string& name) {
    return EnvFileReader(as_utf8(content, name, ErrorId::launch_failed), name).read();
}

}  // namespace gpudap::session
