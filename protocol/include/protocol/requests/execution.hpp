// These requests list threads and their stacks, and move them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/types.hpp"

namespace gpudap::protocol {

/// These arguments serve continue, next, stepIn, stepOut and exceptionInfo.
struct ThreadArguments {
    ThreadId thread{};
    bool by_instruction = false;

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

struct ExceptionInfoResponse {
    std::string id;
    std::string description;
};

Json encode(const ExceptionInfoResponse& response);
Json encode(const ContinueResponse& response);
Json encode(const ThreadsResponse& response);
Json encode(const StackTraceResponse& response);

}  // namespace gpudap::protocol
