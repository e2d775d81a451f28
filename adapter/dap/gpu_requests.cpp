#include "dap/gpu_requests.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace gpudap::dap {
namespace {

using json::Field;

std::optional<std::uint32_t> decode_number(const Field& field) {
    return field.present() ? std::optional<std::uint32_t>(field.count()) : std::nullopt;
}

gpu::Coordinates decode_coordinates(const Field& field) {
    gpu::Coordinates coordinates;
    for (const Field& item : field.items()) coordinates.given.push_back(static_cast<std::uint32_t>(item.count()));
    if (coordinates.given.size() > 3) field.reject("at most three numbers");
    return coordinates;
}

gpu::FocusCommand decode_thread(const Field& arguments) {
    gpu::FocusCommand command{decode_number(arguments["device"]),     decode_number(arguments["kernel"]),
                              decode_coordinates(arguments["block"]), decode_coordinates(arguments["thread"]),
                              decode_number(arguments["warp"]),       decode_number(arguments["lane"])};
    if (arguments["thread"].present() && (command.warp || command.lane))
        arguments["thread"].reject("left out if a warp or lane is given");
    return command;
}

gpu::Unit decode_unit(const Field& field, gpu::Unit smallest) {
    const std::optional<gpu::Unit> unit = gpu::parse_unit(field.string_or(std::string(to_string(smallest))));
    if (unit && *unit >= smallest) return *unit;
    field.reject(smallest == gpu::Unit::thread ? R"("thread", "warp" or "block")" : R"("warp" or "block")");
}

gpu::BufferName decode_buffer(const Field& arguments) {
    return {arguments["expression"].typed_text(),
            arguments["count"].present() ? std::to_string(arguments["count"].long_integer()) : ""};
}

}  // namespace

gpu::Command decode_gpu_request(std::string_view word, const Field& arguments) {
    if (word == "focus") return decode_thread(arguments);
    if (word == "goto") return gpu::GotoCommand{decode_thread(arguments)};
    if (word == "pin") return gpu::PinCommand{decode_thread(arguments)};
    if (word == "unpin")
        return arguments["all"].boolean_or(false) ? gpu::UnpinCommand{} : gpu::UnpinCommand{decode_thread(arguments)};
    if (word == "next" || word == "previous")
        return gpu::WalkCommand{decode_unit(arguments["unit"], gpu::Unit::thread), word == "previous"};
    if (word == "across")
        return gpu::AcrossCommand{decode_unit(arguments["unit"], gpu::Unit::warp),
                                  arguments["expression"].typed_text()};
    if (word == "dump")
        return gpu::DumpCommand{decode_buffer(arguments), arguments["path"].string(),
                                arguments["overwrite"].boolean_or(false), decode_number(arguments["limit"])};
    if (word == "find") return gpu::FindCommand{decode_buffer(arguments), arguments["condition"].typed_text()};
    if (word == "watch")
        return gpu::WatchCommand{.buffer = decode_buffer(arguments), .index = decode_number(arguments["index"])};
    return gpu::parse_command("gpu " + std::string(word)).value_or(gpu::HelpCommand{});
}

}  // namespace gpudap::dap
