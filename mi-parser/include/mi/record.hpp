// Each line of a debugger's output is one of these records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "mi/value.hpp"

namespace gpudap::mi {

using Token = std::uint64_t;

/// A command is answered by `^done`, `^running`, `^connected`, `^error` or `^exit`.
struct ResultRecord {
    std::optional<Token> token;
    std::string name;
    Value results;

    bool failed() const { return name == "error"; }
    bool resumed() const { return name == "running"; }
    std::string error_message() const { return results["msg"].text(); }
    bool operator==(const ResultRecord&) const = default;
};

/// The debugger sends records such as `*stopped`, `+download` and `=thread-created` unasked.
struct AsyncRecord {
    enum class Kind : char { exec = '*', status = '+', notify = '=' };

    std::optional<Token> token;
    Kind kind = Kind::notify;
    std::string name;
    Value results;

    bool is_stop() const { return kind == Kind::exec && name == "stopped"; }
    bool operator==(const AsyncRecord&) const = default;
};

struct StreamRecord {
    enum class Kind : char { console = '~', target = '@', log = '&' };

    Kind kind = Kind::console;
    std::string text;

    bool operator==(const StreamRecord&) const = default;
};

struct Prompt {
    bool operator==(const Prompt&) const = default;
};

/// A line that is not MI: a wrapper script's banner, or the output of a program that shares the debugger's.
struct TextLine {
    std::string text;

    bool operator==(const TextLine&) const = default;
};

/// A line that starts as MI and then goes wrong.
struct ParseError {
    /// The line and the column count from 1, and the column counts bytes.
    std::size_t line = 1;
    std::size_t column = 1;
    std::string message;
    std::string text;
    /// A line that began as a command's result keeps its token, so that the sender need not wait for ever.
    std::optional<Token> result_token;

    bool operator==(const ParseError&) const = default;
};

using Record = std::variant<ResultRecord, AsyncRecord, StreamRecord, Prompt, TextLine, ParseError>;

/// Gives the token of the command that this line answers, even if the answer is malformed.
inline std::optional<Token> answered_token(const Record& record) {
    if (const auto* result = std::get_if<ResultRecord>(&record)) return result->token;
    if (const auto* error = std::get_if<ParseError>(&record)) return error->result_token;
    return std::nullopt;
}

/// A run is ended by `*stopped`, or by the late error that takes a resume back.
inline bool may_end_run(const Record& record) {
    const auto* const result = std::get_if<ResultRecord>(&record);
    const auto* const async = std::get_if<AsyncRecord>(&record);
    return (result != nullptr && result->failed()) || (async != nullptr && async->is_stop());
}

}  // namespace gpudap::mi
