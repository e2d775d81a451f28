#include "mi/commands.hpp"

namespace gpudap::mi::commands {
namespace {

Command break_insert(bool enabled) {
    Command command = Command("break-insert").word("-f");
    if (!enabled) command.word("-d");
    return command;
}

Command on_breakpoint(std::string_view operation, BreakpointNumber number) {
    return Command(operation).number(static_cast<int>(number));
}

}  // namespace

Command set(std::string_view setting_and_value) {
    return Command("gdb-set").verbatim(setting_and_value);
}

Command console(std::string_view line) {
    return Command("interpreter-exec").word("console").argument(line);
}

Command has_command(std::string_view operation) {
    return Command("info-gdb-mi-command").word(operation);
}

Command exit() {
    return Command("gdb-exit");
}

Command load_program(std::string_view path) {
    // This goes to the console's `file`, which undoes backslashes and quotes but knows no octal escapes.
    std::string escaped;
    for (const char c : path) {
        if (std::string_view(" \t\n\\'\"").find(c) != std::string_view::npos) escaped += '\\';
        escaped += c;
    }
    return console("file " + escaped);
}

Command change_directory(std::string_view path) {
    return Command("environment-cd").argument(path);
}

Command run(bool stop_at_main) {
    Command command("exec-run");
    if (stop_at_main) command.word("--start");
    return command;
}

Command resume() {
    return Command("exec-continue");
}

Command next() {
    return Command("exec-next");
}

Command step() {
    return Command("exec-step");
}

Command finish() {
    return Command("exec-finish");
}

Command interrupt() {
    return Command("exec-interrupt");
}

Command break_at_line(std::string_view file, int line, bool enabled) {
    return break_insert(enabled).word("--source").argument(file).word("--line").number(line);
}

Command break_at_function(std::string_view function, bool enabled) {
    return break_insert(enabled).word("--function").argument(function);
}

Command break_condition(BreakpointNumber number, std::string_view condition, bool force) {
    Command command("break-condition");
    if (force) command.word("--force");
    return command.number(static_cast<int>(number)).argument(condition);
}

Command break_enable(BreakpointNumber number) {
    return on_breakpoint("break-enable", number);
}

Command break_info(BreakpointNumber number) {
    return on_breakpoint("break-info", number);
}

Command break_delete(BreakpointNumber number) {
    return on_breakpoint("break-delete", number);
}

Command list_threads() {
    return Command("thread-info");
}

Command select_thread(ThreadId thread) {
    return Command("thread-select").number(static_cast<int>(thread));
}

Command select_frame(int level) {
    return Command("stack-select-frame").number(level);
}

Command list_frames(int first, int last) {
    return Command("stack-list-frames").number(first).number(last);
}

Command list_variables(Values values) {
    return Command("stack-list-variables").word(values == Values::all ? "--all-values" : "--simple-values");
}

Command evaluate(std::string_view expression) {
    return Command("data-evaluate-expression").argument(expression);
}

Command create_varobj(std::string_view expression) {
    return Command("var-create").word("-").word("@").argument(expression);
}

Command update_varobj(std::string_view name) {
    return Command("var-update").argument(name);
}

Command delete_varobj(std::string_view name) {
    return Command("var-delete").argument(name);
}

Command varobj_expression(std::string_view name) {
    return Command("var-info-path-expression").argument(name);
}

Command list_children(std::string_view name, std::size_t first, std::size_t end) {
    return Command("var-list-children")
        .word("--all-values")
        .argument(name)
        .number(static_cast<std::int64_t>(first))
        .number(static_cast<std::int64_t>(end));
}

}  // namespace gpudap::mi::commands
