#include "protocol/requests/memory.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include <utility>

#include "../encoding.hpp"

namespace gpudap::protocol {
namespace {

namespace iterators = boost::archive::iterators;
using Base64Encoder = iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
using Base64Decoder = iterators::transform_width<iterators::binary_from_base64<std::string::const_iterator>, 8, 6>;

}  // namespace

// Boost's iterators take whole groups, of three bytes or of four letters. Both directions therefore fill the last group
// with zeros, and then cut off what the zeros made.
std::string to_base64(std::string bytes) {
    const std::size_t filled = (3 - (bytes.size() % 3)) % 3;
    bytes.append(filled, '\0');
    std::string text(Base64Encoder(bytes.cbegin()), Base64Encoder(bytes.cend()));
    return text.replace(text.size() - filled, filled, filled, '=');
}

std::optional<std::string> from_base64(std::string text) {
    text.erase(text.find_last_not_of('=') + 1);
    if (text.size() % 4 == 1 || text.find('=') != std::string::npos) return std::nullopt;
    const std::size_t filled = (4 - (text.size() % 4)) % 4;
    text.append(filled, 'A');
    try {
        std::string bytes(Base64Decoder(text.cbegin()), Base64Decoder(text.cend()));
        bytes.resize(bytes.size() - filled);
        return bytes;
    } catch (const iterators::dataflow_exception&) {
        return std::nullopt;
    }
}

ReadMemoryArguments ReadMemoryArguments::decode(const Field& arguments) {
    return {arguments["memoryReference"].string(), offset_in(arguments), arguments["count"].count()};
}

WriteMemoryArguments WriteMemoryArguments::decode(const Field& arguments) {
    std::string reference = arguments["memoryReference"].string();
    std::optional<std::string> bytes = from_base64(arguments["data"].string());
    if (!bytes) arguments["data"].reject("base64");
    return {std::move(reference), offset_in(arguments), std::move(*bytes), arguments["allowPartial"].boolean_or(false)};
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
