// These requests show memory as bytes and as instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/types.hpp"

namespace gpudap::protocol {

std::string to_base64(std::string bytes);
/// The padding is optional. Any other text than base64 gives nothing.
std::optional<std::string> from_base64(std::string text);

struct ReadMemoryArguments {
    std::string reference;
    std::int64_t offset = 0;
    std::int32_t count = 0;

    static ReadMemoryArguments decode(const Field& arguments);
};

struct ReadMemoryResponse {
    std::string address;
    std::string bytes;
    std::int32_t unreadable = 0;
};

struct WriteMemoryArguments {
    std::string reference;
    std::int64_t offset = 0;
    std::string bytes;
    bool allows_partial = false;

    static WriteMemoryArguments decode(const Field& arguments);
};

struct WriteMemoryResponse {
    std::int32_t written = 0;
};

struct DisassembleArguments {
    std::string reference;
    std::int64_t offset = 0;
    std::int64_t instruction_offset = 0;
    std::int32_t count = 0;

    static DisassembleArguments decode(const Field& arguments);
};

struct Instruction {
    std::string address;
    /// The text is empty where there is no instruction.
    std::string text;
    std::string bytes;
    std::string symbol;
    std::optional<Source> source;
    std::optional<std::int32_t> line;
};

struct DisassembleResponse {
    std::vector<Instruction> instructions;
};

Json encode(const ReadMemoryResponse& response);
Json encode(const WriteMemoryResponse& response);
Json encode(const Instruction& instruction);
Json encode(const DisassembleResponse& response);

}  // namespace gpudap::protocol
