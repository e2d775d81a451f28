#include "debugger/breakpoints/watchable.hpp"

#include <fmt/format.h>

#include <vector>

#include "base/error.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/effects.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// x86's debug registers cover this much. For more, the debugger would run the program one instruction at a time.
constexpr std::size_t most_bytes_watched = 32;

}  // namespace

Task<std::optional<std::string>> watchable_expression(Debugger& debugger, Context context, std::string path) {
    if (debugger.run().is_core_dump()) throw Error(ErrorId::wrong_state, "Nothing changes in a core dump.");
    if (path.empty() || expr::assigns_or_calls(path))
        throw Error(ErrorId::unsupported, "This is not a place in memory.");
    if (context.gpu_thread() != nullptr) co_return std::nullopt;
    const Context inert = context.without_calls().in_decimal();
    DeviceMemory& device_memory = debugger.values().device_memory();
    const std::string redirected = co_await device_memory.redirect(inert, path);
    if (redirected != path) co_return std::nullopt;

    const Variable pointer = co_await debugger.values().evaluate(inert, "&(" + path + ")");
    const std::uint64_t address = address_in(pointer.value).value_or(0);
    const bool on_device = co_await device_memory.is_on_device(inert, address);
    if (on_device) co_return std::nullopt;
    // Not every type can be spelled, and then the bytes will do.
    const std::string typed = fmt::format("*({}){:#x}", pointer.type, address);
    std::vector<mi::Command> sizes{mi::commands::evaluate("sizeof(" + path + ")"),
                                   mi::commands::evaluate("sizeof(" + typed + ")")};
    const std::vector<link::Reply> replies = co_await debugger.selection().read(inert, std::move(sizes));
    const std::vector<std::uint64_t> size = numbers_in(replies[0].require()["value"].text());
    if (size.size() != 1 || size[0] > most_bytes_watched) {
        throw Error(
            ErrorId::unsupported,
            fmt::format("The processor can watch {} bytes at most. Pick one member or element.", most_bytes_watched));
    }
    co_return replies[1].failed() ? fmt::format("*(unsigned char(*)[{}]){:#x}", size[0], address) : typed;
}

}  // namespace gpudap::debugger
