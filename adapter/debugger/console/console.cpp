#include "debugger/console/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/words.hpp"
#include "debugger/console/frame_listing.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/corrections/inherited_members.hpp"
#include "debugger/values/corrections/misleading_names.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/forms.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// No one-letter command that runs the program is listed, because `n` and `c` are too often variables that are out of
/// scope.
constexpr std::array<std::string_view, 37> common_commands{
    "print",  "p",      "x",     "output",    "printf", "call",    "set",         "show",   "help",     "info",
    "ptype",  "whatis", "bt",    "backtrace", "where",  "list",    "disassemble", "break",  "tbreak",   "watch",
    "rwatch", "awatch", "catch", "condition", "ignore", "delete",  "disable",     "enable", "continue", "next",
    "step",   "finish", "nexti", "stepi",     "until",  "advance", "detach"};

/// Unless it runs in the background, such a command keeps the debugger from reading a pause.
bool runs_program(std::string_view word) {
    return is_one_of(word, {"continue", "c", "next", "n", "step", "s", "finish", "fin", "nexti", "ni", "stepi", "si",
                            "until", "u", "advance", "jump", "signal"});
}

bool is_print(std::string_view line) {
    return is_one_of(command_word(line), {"print", "p", "output"});
}

bool changes_no_value(std::string_view word) {
    return is_one_of(word, {"break", "b", "tbreak", "dprintf", "watch", "rwatch", "awatch", "catch", "condition",
                            "ignore", "delete", "disable", "enable", "echo"});
}

bool abbreviates(std::string_view word, std::string_view command, std::size_t shortest) {
    return word.size() >= shortest && command.starts_with(word);
}

bool lists_frames(std::string_view line) {
    const std::string_view word = command_word(line);
    if (abbreviates(word, "info", 1))
        return abbreviates(word_at(line, 1), "locals", 2) || abbreviates(word_at(line, 1), "args", 2);
    return is_one_of(word, {"bt", "up", "faas"}) || abbreviates(word, "backtrace", 2) ||
           abbreviates(word, "where", 3) || abbreviates(word, "frame", 1) || abbreviates(word, "down", 3);
}

/// Such a command prints values, and none of the user's own text.
bool shows_values(std::string_view line) {
    return is_one_of(command_word(line), {"print", "p", "inspect", "output", "call"}) || lists_frames(line);
}

/// Such a command reads further lines, and would take our MI commands for them.
bool reads_more_lines(std::string_view line) {
    const std::string_view word = command_word(line);
    const bool bare = word.size() == line.size();
    if (abbreviates(word, "python", 2) || abbreviates(word, "guile", 2) ||
        is_one_of(word, {"pi", "python-interactive"})) {
        return bare;
    }
    return abbreviates(word, "commands", 4) || abbreviates(word, "define", 4) || abbreviates(word, "document", 3) ||
           abbreviates(word, "actions", 2) || is_one_of(word, {"if", "while", "gr", "guile-repl"});
}

}  // namespace

void require_one_command(std::string_view line) {
    if (line.find_first_of("\r\n") != std::string_view::npos) {
        throw Error(ErrorId::invalid_request, "Type one debugger command at a time, on one line.");
    }
    if (reads_more_lines(line)) {
        throw Error(ErrorId::unsupported,
                    fmt::format("'{}' takes several lines, which the console cannot give it. Put them in a file and "
                                "run '-exec source FILE'.",
                                command_word(line)));
    }
}

std::optional<MotionKind> motion_of(std::string_view line) {
    if (is_one_of(line, {"continue", "c"})) return MotionKind::proceed;
    if (is_one_of(line, {"next", "n"})) return MotionKind::step_over;
    if (is_one_of(line, {"step", "s"})) return MotionKind::step_into;
    if (is_one_of(line, {"nexti", "ni"})) return MotionKind::instruction_over;
    if (is_one_of(line, {"stepi", "si"})) return MotionKind::instruction_into;
    return std::nullopt;
}

std::optional<std::string> after_command_prefix(std::string_view line) {
    for (const std::string_view prefix : {"-exec ", "`", ">"}) {
        if (line.starts_with(prefix))
            return std::string(line.substr(std::min(line.find_first_not_of(' ', prefix.size()), line.size())));
    }
    return std::nullopt;
}

Task<bool> Console::is_variable(Context context, std::string name) {
    const link::Reply reply = co_await selection_.read(context, mi::commands::evaluate(name));
    // A function prints as its type and address, and glibc has ones named `step` and `advance`.
    const std::string value = reply.record.results["value"].text();
    const bool is_function = value.starts_with('{') && value.ends_with('>') && value.find("} 0x") != std::string::npos;
    const bool too_large = reply.record.error_message().find("max-value-size") != std::string::npos;
    co_return too_large || (!reply.failed() && !is_function);
}

Task<bool> Console::is_local(Context context, std::string name) {
    const link::Reply reply =
        co_await selection_.read(context, mi::commands::list_variables(mi::commands::Values::simple));
    co_return std::ranges::count(mi::read_variables(reply.record.results), name, &mi::Variable::name) > 0;
}

bool Console::needs_no_prefix(std::string_view word) const {
    return moves_focus(word) || std::ranges::count(common_commands, word) > 0;
}

Task<bool> Console::is_everyday_command(Context context, std::string line) {
    const std::string word(command_word(line));
    const std::string_view rest = std::string_view(line).substr(word.size());
    const bool stands_alone = rest.empty() || rest[0] == ' ' || rest[0] == '/';
    if (!stands_alone || !needs_no_prefix(word)) co_return false;
    if (expr::starts_with_two_operands(line)) co_return true;

    // The debugger sees every library's statics, and glibc has a `print`. So where the line reads as a command, as
    // `print *p` does, only a local overrules that.
    const std::size_t operator_end = rest.find(' ', 1);
    const bool reads_as_expression = rest.empty() || (rest[0] == ' ' && operator_end <= 3);
    if (reads_as_expression) co_return !co_await is_variable(context, word);
    co_return !co_await is_local(context, word);
}

expr::Effects Console::effects_of(std::string_view line) const {
    const std::string_view word = command_word(line);
    if (is_one_of(word, {"print", "p", "x", "output"})) {
        const std::string_view expression = line.substr(start_of_expression(line));
        return expression.empty() ? expr::Effects::none : expr::effects_of(expr::parse(expression));
    }
    const bool only_reads =
        moves_focus(word) || is_one_of(word, {"bt", "backtrace", "where", "info", "show", "help", "list", "ptype",
                                              "whatis", "frame", "up", "down", "disassemble"});
    return only_reads ? expr::Effects::none : expr::Effects::assigns_or_calls;
}

Task<Console::Prepared> Console::prepare(Context context, std::string line) {
    const std::optional<std::size_t> start = start_of_evaluated(line);
    if (!start) {
        const MemoryCommands::Rewritten rewritten = co_await memory_commands_.rewrite(context, line);
        const Prepared prepared{rewritten.line, effects_of(line), rewritten.examined};
        co_return prepared;
    }
    const std::string typed = line.substr(*start);
    const Computable computable = co_await values_.prepare_checked(context, typed);
    const bool is_rewritten_print = is_print(line) && computable.text != typed;
    const Prepared prepared{line.substr(0, *start) + computable.text,
                            is_rewritten_print ? computable.effects : effects_of(line), std::nullopt};
    co_return prepared;
}

// What may be a call is first tried with calls forbidden, so that a mere cast does not count as a write.
Task<link::Reply> Console::send(Context context, std::string line, expr::Effects effects) {
    context.reader = Reader::console;
    link::Request request{
        .command = mi::commands::console(line), .effect = link::Effect::read, .captures_console = true};
    if (effects == expr::Effects::possible_call) {
        link::Reply trial = co_await selection_.act(context.without_calls(), request);
        if (!refused_to_call(trial)) co_return std::move(trial);
    }
    if (effects != expr::Effects::none) request.effect = link::Effect::write;
    co_return co_await selection_.act(context, std::move(request));
}

Task<Console::Result> Console::run(Context context, std::string line) {
    require_one_command(line);
    const std::uint64_t writes_before = selection_.writes();
    Prepared prepared = co_await prepare(context, line);
    if (runs_program(command_word(line)) && !line.ends_with('&')) prepared.line += " &";

    link::Reply reply = co_await send(context, std::move(prepared.line), prepared.effects);
    if (is_print(line) && reply.failed()) {
        const std::size_t start = start_of_expression(line);
        const std::string error = reply.record.error_message();
        const std::optional<std::string> inherited =
            co_await reach_into_bases(selection_, context, line.substr(start), error);
        std::string reached = inherited.value_or(line.substr(start));
        if (inherited || is_about_missing_call(error))
            reached = co_await reach_into_containers(selection_, context, reached);
        if (reached != line.substr(start) && !acts_on_program(reached)) {
            prepared = co_await prepare(context, line.substr(0, start) + reached);
            reply = co_await send(context, std::move(prepared.line), prepared.effects);
        }
    }
    if (reply.failed() && threads_.means_not_resident(reply.record.error_message())) {
        throw Error(ErrorId::not_resident, "That GPU thread is not resident.");
    }
    reply.require();

    Result result{reply.console};
    if (reply.record.resumed()) co_return result;
    if (prepared.examined)
        result.text = co_await memory_commands_.correct_strings(context, *prepared.examined, result.text);
    if (lists_frames(line) && context.gpu_thread() != nullptr)
        result.text = co_await correct_frame_listing(values_, context.without_calls(), std::move(result.text));
    if (shows_values(line)) {
        if (context.gpu_thread() != nullptr) result.text = without_misleading_names(result.text);
        std::vector<PointerText::Value> texts{{&result.text}};
        co_await values_.pointer_text().correct(context.without_calls(), std::move(texts));
    }
    result.may_have_changed_values = selection_.writes() != writes_before && !changes_no_value(command_word(line));
    const std::optional<backend::GpuPlace> place = threads_.read_announced_place(reply.console);
    if (place) selection_.note_place(*place);
    if (place && AnyThread(place->thread) != context.thread) result.moved_to = place->thread;
    co_return result;
}

}  // namespace gpudap::debugger
