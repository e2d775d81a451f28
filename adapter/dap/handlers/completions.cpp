#include <cstdint>
#include <string>

#include "dap/handlers/handlers.hpp"
#include "session/inspection/completions.hpp"

namespace gpudap::dap::handlers {
namespace {

/// The result is the start of UTF-8 `text` that is `units` UTF-16 code units long.
std::string up_to_column(const std::string& text, std::int32_t units) {
    std::size_t size = 0;
    for (; size < text.size(); ++size) {
        const auto byte = static_cast<unsigned char>(text[size]);
        if ((byte & 0xc0) == 0x80) continue;
        if (units <= 0) break;
        units -= byte >= 0xf0 ? 2 : 1;
    }
    return text.substr(0, size);
}

}  // namespace

Task<protocol::CompletionsResponse> completions(Adapter& adapter, protocol::CompletionsArguments arguments) {
    const std::string typed = up_to_column(arguments.text, arguments.column - adapter.client().first_column());
    const session::Completions found =
        co_await session::complete(adapter.debuggee(), adapter.context(arguments.frame), typed);
    const auto length = static_cast<std::int32_t>(found.replaced_size);
    protocol::CompletionsResponse response{{found.words.begin(), found.words.end()}, arguments.column - length, length};
    co_return response;
}

}  // namespace gpudap::dap::handlers
