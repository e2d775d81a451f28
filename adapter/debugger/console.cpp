#include "debugger/console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "debugger/expression.hpp"
#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

bool abbreviates(std::string_view word, std::string_view command, std::size_t shortest) {
    return word.size() >= shortest && command.starts_with(word);
}

/// These read further lines, and would take our MI commands for them.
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

void check_one_command(std::string_view line) {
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

}  // namespace

std::string_view command_word(std::string_view line) {
    return line.substr(0, line.find_first_not_of("abcdefghijklmnopqrstuvwxyz-"));
}

bool Console::is_everyday(std::string_view word) const {
    return moves_focus(word) ||
           is_one_of(word, {"print", "p", "x", "bt", "backtrace", "break", "info", "ptype", "whatis"});
}

bool Console::only_reads(std::string_view line) const {
    const std::string_view word = command_word(line);
    if (is_one_of(word, {"print", "p", "x", "output"})) return !may_have_side_effects(line.substr(word.size()));
    return moves_focus(word) || is_one_of(word, {"bt", "backtrace", "where", "info", "show", "help", "list", "ptype",
                                                 "whatis", "frame", "up", "down", "disassemble"});
}

Task<Console::Result> Console::run(Context context, std::string line) {
    check_one_command(line);
    const bool writes = !only_reads(line);
    if (writes) values_.note_write();
    link::Request request{.command = mi::commands::console(line),
                          .effect = writes ? link::Effect::write : link::Effect::read,
                          .captures_console = true};
    const link::Reply reply = co_await selection_.act(context, std::move(request));
    if (reply.failed() && gpu_ != nullptr && gpu_->means_not_resident(reply.record.error_message())) {
        throw Error(ErrorId::not_resident, "That GPU thread is not resident.");
    }
    reply.require();

    Result result{reply.console};
    if (gpu_ == nullptr || reply.record.resumed()) co_return result;
    std::vector<link::Request> query{
        {gpu_->query_selection(), link::Effect::read, to_string(context) + " after " + line}};
    const std::vector<link::Reply> selected = co_await channel_.send(std::move(query));
    const std::optional<backend::GpuPlace> place = gpu_->read_place(selected.front().record.results);
    if (place && AnyThread(place->thread) != context.thread) result.moved_to = place->thread;
    co_return result;
}

}  // namespace gpudap::debugger
