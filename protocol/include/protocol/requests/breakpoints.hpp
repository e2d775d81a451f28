#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/types.hpp"

namespace gpudap::protocol {

/// Every kind of breakpoint has these, except for exception breakpoints.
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

struct SetInstructionBreakpointsArguments {
    struct Item {
        std::string reference;
        std::int64_t offset = 0;
        BreakpointOptions options;
    };
    std::vector<Item> breakpoints;

    static SetInstructionBreakpointsArguments decode(const Field& arguments);
};

struct SetDataBreakpointsArguments {
    struct Item {
        std::string data_id;
        /// The access is "write", "read" or "readWrite".
        std::string access;
        BreakpointOptions options;
    };
    std::vector<Item> breakpoints;

    static SetDataBreakpointsArguments decode(const Field& arguments);
};

struct SetExceptionBreakpointsArguments {
    struct Item {
        std::string filter;
        std::string condition;
    };
    std::vector<Item> filters;

    static SetExceptionBreakpointsArguments decode(const Field& arguments);
};

struct BreakpointsResponse {
    std::vector<Breakpoint> breakpoints;
};

struct DataBreakpointInfoArguments {
    /// The container is zero if `name` is an expression.
    VariablesReference container{};
    std::string name;
    std::optional<FrameId> frame;

    static DataBreakpointInfoArguments decode(const Field& arguments);
};

struct DataBreakpointInfoResponse {
    /// The id is empty if the place cannot be watched, and `description` then says why.
    std::string data_id;
    std::string description;
};

struct BreakpointLocationsArguments {
    std::string path;
    std::int32_t first_line = 0;
    std::int32_t last_line = 0;

    static BreakpointLocationsArguments decode(const Field& arguments);
};

struct BreakpointLocationsResponse {
    std::vector<std::int32_t> lines;
};

Json encode(const BreakpointsResponse& response);
Json encode(const DataBreakpointInfoResponse& response);
Json encode(const BreakpointLocationsResponse& response);

}  // namespace gpudap::protocol
