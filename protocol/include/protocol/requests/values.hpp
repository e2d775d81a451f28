// These requests are about scopes, variables and expressions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/types.hpp"

namespace gpudap::protocol {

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
    std::optional<bool> hex;

    static VariablesArguments decode(const Field& arguments);
};

struct VariablesResponse {
    std::vector<Variable> variables;
};

struct EvaluateArguments {
    std::string expression;
    std::optional<FrameId> frame;
    /// The context is "repl", "watch", "hover" or another word of the client's.
    std::string context;
    bool hex = false;

    static EvaluateArguments decode(const Field& arguments);
};

struct EvaluateResponse {
    /// The variable's names are not sent.
    Variable result;
};

struct SetVariableArguments {
    VariablesReference container{};
    std::string name;
    std::string value;
    std::optional<bool> hex;

    static SetVariableArguments decode(const Field& arguments);
};

struct SetExpressionArguments {
    std::string expression;
    std::string value;
    std::optional<FrameId> frame;
    bool hex = false;

    static SetExpressionArguments decode(const Field& arguments);
};

/// This response serves setVariable and setExpression.
struct AssignmentResponse {
    /// The variable's names are not sent.
    Variable result;
};

struct CompletionsArguments {
    std::string text;
    /// The column counts UTF-16 code units, from the client's first column.
    std::int32_t column = 0;
    std::optional<FrameId> frame;

    static CompletionsArguments decode(const Field& arguments);
};

struct CompletionsResponse {
    /// Each word replaces the `length` code units before the cursor, which start at the column `start`.
    std::vector<std::string> words;
    std::int32_t start = 0;
    std::int32_t length = 0;
};

Json encode(const ScopesResponse& response);
Json encode(const VariablesResponse& response);
Json encode(const EvaluateResponse& response);
Json encode(const AssignmentResponse& response);
Json encode(const CompletionsResponse& response);

}  // namespace gpudap::protocol
