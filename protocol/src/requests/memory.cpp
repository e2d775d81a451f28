#include "protocol/requests/memory.hpp"

#include <boost/beast/core/detail/base64.hpp>

#include "../encoding.hpp"

namespace gpudap::protocol {
namespace {

namespace base64 = boost::beast::detail::base64;

std::string to_base64(const std::string& bytes) {
    std::string text(base64::encoded_size(bytes.size()), '\0');
    text.resize(base64::encode(text.data(), bytes.data(), bytes.size()));
    return text;
}

std::string from_base64(const Field& field) {
    const std::string text = field.string();
    std::string bytes(text.size(), '\0');
    const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
    if (text.find_first_not_of('=', read) != std::string::npos || read % 4 == 1) field.reject("base64");
    bytes.resize(written);
    return bytes;
}

}  // namespace

ReadMemoryArguments ReadMemoryArguments::decode(const Field& arguments) {
    return {arguments["memoryReference"].string(), offset_in(arguments), arguments["count"].count()};
}

WriteMemoryArguments WriteMemoryArguments::decode(const Field& arguments) {
    return {arguments["memoryReference"].string(), offset_in(arguments), from_base64(arguments["data"]),
            arguments["allowPartial"].boolean_or(false)};
}

DisassembleArguments DisassembleArguments::decode(const Field& arguments) {
    return {arguments["memoryReference"].string(), offset_in(arguments), offset_in(arguments, "instructionOffset"),
            arguments["instructionCount"].count()};
}

Json encode(const ReadMemoryResponse& response) {
    Json body = {{"address", response.address}, {"data", to_base64(response.bytes)}};
    if (response.unreadable > 0) body["unreadableBytes"] = response.unreadable;
    return body;
}

Json encode(const WriteMemoryResponse& response) {
    return {{"bytesWritten", response.written}};
}

Json encode(const Instruction& instruction) {
    if (instruction.text.empty())
        return {{"address", instruction.address}, {"instruction", "??"}, {"presentationHint", "invalid"}};
    Json object = {{"address", instruction.address}, {"instruction", instruction.text}};
    put_if_set(object, "instructionBytes", instruction.bytes);
    put_if_set(object, "symbol", instruction.symbol);
    put_if_set(object, "location", instruction.source);
    put_if_set(object, "line", instruction.line);
    return object;
}

Json encode(const DisassembleResponse& response) {
    return {{"instructions", encode_all(response.instructions)}};
}

}  // namespace gpudap::protocol
