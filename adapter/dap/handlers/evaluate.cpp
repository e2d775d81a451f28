// Expressions, `gpu` commands and debugger commands: all that a user types in the console or a watch.
#include <utility>

#include "dap/handlers/handlers.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "gpu/commands/command.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::Context;
using protocol::EvaluateResponse;

EvaluateResponse text_response(std::string_view text) {
    return {{.value = std::string(text.substr(0, text.find_last_not_of('\n') + 1))}};
}

Task<EvaluateResponse> run_debugger_command(Session& session, Context context, std::string line) {
    if (const std::optional<debugger::Motion> motion = debugger::motion_of(line)) {
        co_await session.debugger().run().resume(*motion, context.thread, false);
        co_return text_response("");
    }
    if (line == "detach") {
        co_await session.detach();
        co_return text_response("The program runs on.");
    }
    std::string refusal;
    try {
        const debugger::Console::Result result = co_await session.debugger().console().run(context, std::move(line));
        if (const std::optional<backend::GpuThread> moved_to = result.moved_to)
            co_await session.reporter().move_focus(*moved_to);
        co_return text_response(result.text);
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_resident) throw;
        refusal = error.what();
    }
    const std::string residents = co_await session.focus().describe_residents();
    throw Error(ErrorId::not_resident, refusal + " " + residents);
}

/// The answer to a line of the console, if it is a command and not an expression.
Task<std::optional<EvaluateResponse>> try_console_command(Session& session, std::string text,
                                                          std::optional<protocol::FrameId> frame) {
    debugger::Console& console = session.debugger().console();
    const std::optional<std::string> prefixed = debugger::after_command_prefix(text);
    const std::string line = prefixed.value_or(text);
    const std::string word(debugger::command_word(line));
    // What `cuda thread 5` leaves out comes from the focus, whichever frame the editor shows.
    const Context context = session.context(console.moves_focus(word) ? std::nullopt : frame);
    if (text == "gpu") {
        const bool is_variable = co_await console.is_variable(context, text);
        if (!is_variable) co_return text_response(gpu::help_text());
    }
    if (!prefixed) {
        const bool is_command = co_await console.is_everyday_command(context, line);
        if (!is_command) co_return std::nullopt;
    }
    co_return co_await run_debugger_command(session, context, line);
}

Task<EvaluateResponse> evaluate_text(Session& session, protocol::EvaluateArguments arguments) {
    std::string text(mi::trim(arguments.expression));
    if (text.empty()) throw Error(ErrorId::invalid_request, "'expression' is empty.");

    if (arguments.context == "hover") {
        if (expr::assigns_or_calls(text)) {
            throw Error(ErrorId::invalid_request, "A hover does not assign or call. Evaluate this in the console.");
        }
    } else if (const std::optional<gpu::Command> command = gpu::parse_command(text)) {
        co_return co_await evaluate_gpu_command(session, *command, arguments);
    } else if (arguments.context == "repl" || arguments.context.empty()) {
        const std::optional<EvaluateResponse> response = co_await try_console_command(session, text, arguments.frame);
        if (response) co_return *response;
    }
    Context context = session.context(arguments.frame);
    context.forbids_calls = arguments.context == "hover";
    // As in cppdbg, `count,x` asks for hexadecimal.
    const bool has_hex_suffix = text.ends_with(",x") || text.ends_with(",h");
    if (has_hex_suffix) text.resize(text.size() - 2);
    context.hex = arguments.hex || has_hex_suffix;
    debugger::Variable result = co_await session.debugger().values().evaluate(context, expr::expand_count_suffix(text));
    EvaluateResponse response{present(session, std::move(result))};
    co_return response;
}

}  // namespace

Task<EvaluateResponse> evaluate(Session& session, protocol::EvaluateArguments arguments) {
    const bool shows_no_error = session.client().keeps_failed_watches() && arguments.context == "variables";
    try {
        co_return co_await evaluate_text(session, std::move(arguments));
    } catch (const Error& error) {
        if (!shows_no_error) throw;
        co_return text_response("<" + std::string(error.what()) + ">");
    }
}

}  // namespace gpudap::dap::handlers
