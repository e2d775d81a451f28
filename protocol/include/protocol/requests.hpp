// The arguments and response body of each request. `decode` throws InvalidField.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/field.hpp"
#include "protocol/types.hpp"

namespace gpudap::protocol {

struct NoArguments {
    static NoArguments decode(const Field& arguments);
};

struct EmptyResponse {};

struct InitializeArguments {
    std::string client_id;
    bool lines_start_at_1 = true;
    bool columns_start_at_1 = true;
    bool supports_invalidated_event = false;

    static InitializeArguments decode(const Field& arguments);
};

struct Capabilities {
    /// The names of the capabilities that are true.
    std::vector<std::string> supported;
};

/// What source and function breakpoints have in common.
struct BreakpointOptions {
    std::string condition;
    std::string hit_condition;
    std::string log_message;
};

struct SetBreakpointsArguments {
    struct Item {
        std::int32_t line = 0;
        BreakpointOptions options;
    };
    std::string path;
    std::vector<Item> breakpoints;

    static SetBreakpointsArguments decode(const Field& arguments);
};

struct SetFunctionBreakpointsArguments {
    struct Item {
        std::string name;
        BreakpointOptions options;
    };
    std::vector<Item> breakpoints;

    static SetFunctionBreakpointsArguments decode(const Field& arguments);
};

struct SetExceptionBreakpointsArguments {
    std::vector<std::string> filters;

    static SetExceptionBreakpointsArguments decode(const Field& arguments);
};

struct BreakpointsResponse {
    std::vector<Breakpoint> breakpoints;
};

/// Of continue, next, stepIn and stepOut.
struct ThreadArguments {
    ThreadId thread{};

    static ThreadArguments decode(const Field& arguments);
};

struct ContinueResponse {
    bool all_threads_continued = true;
};

struct ThreadsResponse {
    std::vector<Thread> threads;
};

struct StackTraceArguments {
    ThreadId thread{};
    std::int32_t start_frame = 0;
    /// Zero asks for all.
    std::int32_t levels = 0;

    static StackTraceArguments decode(const Field& arguments);
};

struct StackTraceResponse {
    std::vector<StackFrame> frames;
    std::optional<std::int32_t> total_frames;
};

struct ScopesArguments {
    FrameId frame{};

    static ScopesArguments decode(const Field& arguments);
};

struct ScopesResponse {
    std::vector<Scope> scopes;
};

struct VariablesArguments {
    enum class Filter : std::uint8_t { all, indexed, named };

    VariablesReference reference{};
    Filter filter = Filter::all;
    std::int32_t start = 0;
    /// Zero asks for all.
    std::int32_t count = 0;

    static VariablesArguments decode(const Field& arguments);
};

struct VariablesResponse {
    std::vector<Variable> variables;
};

struct EvaluateArguments {
    std::string expression;
    std::optional<FrameId> frame;
    /// "repl", "watch", "hover" or another word of the client's.
    std::string context;

    static EvaluateArguments decode(const Field& arguments);
};

struct EvaluateResponse {
    /// Its name is not sent.
    Variable result;
};

struct SourceArguments {
    SourceReference reference{};
    std::string path;

    static SourceArguments decode(const Field& arguments);
};

struct SourceResponse {
    std::string content;
};

Json encode(const EmptyResponse& response);
Json encode(const Capabilities& response);
Json encode(const BreakpointsResponse& response);
Json encode(const ContinueResponse& response);
Json encode(const ThreadsResponse& response);
Json encode(const StackTraceResponse& response);
Json encode(const ScopesResponse& response);
Json encode(const VariablesResponse& response);
Json encode(const EvaluateResponse& response);
Json encode(const SourceResponse& response);

}  // namespace gpudap::protocol
