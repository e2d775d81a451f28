#include "protocol/requests/execution.hpp"

#include "../encoding.hpp"

namespace gpudap::protocol {

ThreadArguments ThreadArguments::decode(const Field& arguments) {
    return {ThreadId{arguments["threadId"].integer()}, arguments["granularity"].string_or("") == "instruction"};
}

StackTraceArguments StackTraceArguments::decode(const Field& arguments) {
    return {.thread = ThreadId{arguments["threadId"].integer()},
            .start_frame = arguments["startFrame"].count_or(0),
            .levels = arguments["levels"].count_or(0)};
}

Json encode(const ExceptionInfoResponse& response) {
    return {{"exceptionId", response.id}, {"description", response.description}, {"breakMode", "always"}};
}

Json encode(const ContinueResponse& response) {
    return {{"allThreadsContinued", response.all_threads_continued}};
}

Json encode(const ThreadsResponse& response) {
    return {{"threads", encode_all(response.threads)}};
}

Json encode(const StackTraceResponse& response) {
    Json body = {{"stackFrames", encode_all(response.frames)}};
    put_if_set(body, "totalFrames", response.total_frames);
    return body;
}

}  // namespace gpudap::protocol
