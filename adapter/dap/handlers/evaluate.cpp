// This file handles all that a user types in the console or a watch: expressions, `gpu` commands and debugger commands.
#include <utility>

#include "dap/handlers/handlers.hpp"
#include "gpu/commands/command.hpp"
#include "session/inspection/console.hpp"
#include "session/inspection/expressions.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::Context;
using protocol::EvaluateResponse;

EvaluateResponse text_response(std::string_view text) {
    return {{.value = std::string(text.substr(0, text.find_last_not_of('\n') + 1))}};
}

Task<EvaluateResponse> evaluate_text(Adapter& adapter, protocol::EvaluateArguments arguments) {
    const std::string text(mi::trim(arguments.expression));
    if (text.empty()) throw Error(ErrorId::invalid_request, "'expression' is empty.");

    const bool is_hover = arguments.context == "hover";
    if (const std::optional<gpu::Command> command = is_hover ? std::nullopt : gpu::parse_command(text))
        co_return co_await evaluate_gpu_command(adapter, *command, arguments);
    if (arguments.context == "repl" || arguments.context.empty()) {
        const Context origin =
            adapter.context(session::moves_focus(adapter.debuggee(), text) ? std::nullopt : arguments.frame);
        const std::optional<std::string> printed =
            co_await session::run_console_line(adapter.session(), adapter.process(), origin, text);
        if (printed) co_return text_response(*printed);
    }

    Context context = adapter.context(arguments.frame);
    context.forbids_calls = is_hover;
    context.hex = arguments.hex;
    context.reader = debugger::Reader::variables;
    const auto evaluate_here = arguments.context == "repl" ? session::evaluate_in_console : session::evaluate;
    debugger::Variable result = co_await evaluate_here(adapter.debuggee(), context, text);
    EvaluateResponse response{present(adapter, std::move(result))};
    co_return response;
}

}  // namespace

Task<EvaluateResponse> evaluate(Adapter& adapter, protocol::EvaluateArguments arguments) {
    const bool shows_no_error = adapter.client().keeps_failed_watches() && arguments.context == "variables";
    try {
        co_return co_await evaluate_text(adapter, std::move(arguments));
    } catch (const Error& error) {
        if (!shows_no_error) throw;
        co_return text_response("<" + std::string(error.what()) + ">");
    }
}

}  // namespace gpudap::dap::handlers
