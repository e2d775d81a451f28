// Responses and events share these structures. An empty string or a missing number is left out on the wire.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/json.hpp"

namespace gpudap::protocol {

enum class ThreadId : std::int32_t {};
enum class FrameId : std::int32_t {};
/// Zero means that there is nothing to expand.
enum class VariablesReference : std::int32_t {};
/// Zero means that the client reads the file itself.
enum class SourceReference : std::int32_t {};

struct Source {
    std::string name;
    std::string path;
    SourceReference reference{};
    std::string origin;
};

struct Breakpoint {
    std::int32_t id = 0;
    bool verified = false;
    std::string message;
    /// A breakpoint that is not verified is "pending" or "failed".
    std::string reason;
    std::optional<Source> source;
    std::optional<std::int32_t> line;
    std::string instruction_reference;
};

struct Thread {
    ThreadId id{};
    std::string name;
};

struct StackFrame {
    FrameId id{};
    std::string name;
    std::optional<Source> source;
    std::int32_t line = 0;
    std::int32_t column = 0;
    std::string presentation_hint;
    std::string instruction_reference;
};

struct Scope {
    std::string name;
    VariablesReference variables{};
    std::string presentation_hint;
    bool expensive = false;
};

struct Variable {
    std::string name;
    std::string value;
    std::string type;
    VariablesReference children{};
    std::optional<std::int32_t> indexed_children;
    std::string evaluate_name;
    std::string memory_reference;
    std::optional<std::int32_t> named_children;
};

Json encode(const Source& source);
Json encode(const Breakpoint& breakpoint);
Json encode(const Thread& thread);
Json encode(const StackFrame& frame);
Json encode(const Scope& scope);
Json encode(const Variable& variable);

}  // namespace gpudap::protocol
