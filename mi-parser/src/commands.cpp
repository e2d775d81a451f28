#include "mi/commands.hpp"

#include <array>
#include <charconv>
#include <string>

namespace gpudap::mi::commands {
namespace {

Command break_insert(bool enabled) {
    Command command = Command("break-insert").word("-f");
    if (!enabled) command.word("-d");
    return command;
}

Command break_insert_if(std::string_view condition) {
    return break_insert(false).word("--force-condition").word("-c").argument(condition);
}

Command on_breakpoint(std::string_view operation, BreakpointNumber number) {
    return Command(operation).number(static_cast<int>(number));
}

std::string hex_address(std::uint64_t address) {
    std::array<char, 16> digits{};
    return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), address, 16).ptr);
}

/// The name may follow a file's, as in `lib.cpp:odd`.
Command at_function(Command insert, std::string_view name) {
    const std::size_t colon = name.find(':');
    const std::string_view file = name.substr(0, colon);
    if (colon != std::string_view::npos && !name.substr(colon).starts_with("::") &&
        file.find('.') != std::string_view::npos && file.find_first_of("(<[") == std::string_view::npos) {
        insert.word("--source").argument(file);
        name.remove_prefix(colon + 1);
    }
    return insert.word("--function").argument(name);
}

}  // namespace

Command set(std::string_view setting_and_value) {
    return Command("gdb-set").verbatim(setting_and_value);
}

Command console(std::string_view line) {
    return Command("interpreter-exec").word("console").argument(line);
}

Command mi_or_console(std::string_view line) {
    if (!line.starts_with('-')) return console(line);
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) return Command(line.substr(1));
    return Command(line.substr(1, space - 1)).verbatim(line.substr(space + 1));
}

Command has_command(std::string_view operation) {
    return Command("info-gdb-mi-command").word(operation);
}

Command exit() {
    return Command("gdb-exit");
}

std::string escape_file_name(std::string_view path) {
    std::string escaped;
    for (const char c : path) {
        if (std::string_view(" \t\n\\'\"").find(c) != std::string_view::npos) escaped += '\\';
        escaped += c;
    }
    return escaped;
}

Command load_program(std::string_view path) {
    // This goes to the console's `file`, which knows no octal escapes.
    return console("file " + escape_file_name(path));
}

Command change_directory(std::string_view path) {
    return Command("environment-cd").argument(path);
}

Command select_target(std::string_view kind, std::string_view place) {
    return Command("target-select").word(kind).verbatim(place);
}

Command attach(int process) {
    return Command("target-attach").number(process);
}

Command detach() {
    return Command("target-detach");
}

Command fetch_file(std::string_view remote_path, std::string_view local_path) {
    return Command("target-file-get").argument(remote_path).argument(local_path);
}

Command list_libraries() {
    return Command("file-list-shared-libraries");
}

Command list_source_files() {
    return Command("file-list-exec-source-files");
}

Command list_source_files(std::string_view name) {
    std::string pattern = "^";
    for (const char c : name) {
        if (std::string_view("\\.[*^$").find(c) != std::string_view::npos) pattern += '\\';
        pattern += c;
    }
    return list_source_files().word("--basename").word("--").argument(pattern + "$");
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

Command next_instruction() {
    return Command("exec-next-instruction");
}

Command step_instruction() {
    return Command("exec-step-instruction");
}

Command interrupt() {
    return Command("exec-interrupt");
}

Command break_at_line(std::string_view file, int line, bool enabled) {
    return break_insert(enabled).word("--source").argument(file).word("--line").number(line);
}

Command break_at_function(std::string_view function, bool enabled) {
    return at_function(break_insert(enabled), function);
}

Command break_at_line_if(std::string_view file, int line, std::string_view condition) {
    return break_insert_if(condition).word("--source").argument(file).word("--line").number(line);
}

Command break_at_function_if(std::string_view function, std::string_view condition) {
    return at_function(break_insert_if(condition), function);
}

Command break_at_address(std::uint64_t address, bool enabled) {
    return break_insert(enabled).word("*" + hex_address(address));
}

Command break_at_main() {
    return break_insert(true).word("-t").word("--qualified").word("--function").word("main");
}

Command watch(std::string_view expression, Access access) {
    Command command("break-watch");
    if (access != Access::write) command.word(access == Access::read ? "-r" : "-a");
    return command.argument(expression);
}

Command catch_exception(ExceptionEvent event, std::string_view type_pattern) {
    Command command(event == ExceptionEvent::thrown ? "catch-throw" : "catch-catch");
    if (!type_pattern.empty()) command.word("-r").argument(type_pattern);
    return command;
}

Command break_condition(BreakpointNumber number, std::string_view condition, bool force) {
    Command command("break-condition");
    if (force) command.word("--force");
    return command.number(static_cast<int>(number)).argument(condition);
}

Command break_ignore(BreakpointNumber number, std::size_t count) {
    return Command("break-after").number(static_cast<int>(number)).number(static_cast<std::int64_t>(count));
}

Command break_enable(BreakpointNumber number) {
    return on_breakpoint("break-enable", number);
}

Command break_enable_location(std::string_view number) {
    return Command("break-enable").argument(number);
}

Command break_disable_location(std::string_view number) {
    return Command("break-disable").argument(number);
}

Command break_disable(BreakpointNumber number) {
    return on_breakpoint("break-disable", number);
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

Command describe_thread(ThreadId thread) {
    return list_threads().number(static_cast<int>(thread));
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

Command count_frames() {
    return Command("stack-info-depth");
}

Command list_variables(Values values) {
    if (values == Values::none) return Command("stack-list-variables").word("--no-values");
    return Command("stack-list-variables").word(values == Values::all ? "--all-values" : "--simple-values");
}

Command evaluate(std::string_view expression) {
    return Command("data-evaluate-expression").argument(expression);
}

Command complete(std::string_view line) {
    return Command("complete").argument(line);
}

Command enable_pretty_printing() {
    return Command("enable-pretty-printing");
}

Command create_varobj(std::string_view expression) {
    return Command("var-create").word("-").word("@").argument(expression);
}

Command update_varobj(std::string_view name) {
    return Command("var-update").argument(name);
}

Command limit_varobj_updates(std::string_view name, std::size_t count) {
    return Command("var-set-update-range").argument(name).number(0).number(static_cast<std::int64_t>(count));
}

Command assign_varobj(std::string_view name, std::string_view value) {
    return Command("var-assign").argument(name).argument(value);
}

Command delete_varobj(std::string_view name) {
    return Command("var-delete").argument(name);
}

Command list_children(std::string_view name, std::size_t first, std::size_t end) {
    return Command("var-list-children")
        .word("--all-values")
        .argument(name)
        .number(static_cast<std::int64_t>(first))
        .number(static_cast<std::int64_t>(end));
}

Command read_memory(std::uint64_t address, std::size_t size) {
    return Command("data-read-memory-bytes").word(hex_address(address)).number(static_cast<std::int64_t>(size));
}

Command write_memory(std::uint64_t address, std::string_view bytes) {
    return Command("data-write-memory-bytes").word(hex_address(address)).word(to_hex(bytes));
}

Command disassemble(std::uint64_t first, std::uint64_t end, bool with_bytes) {
    Command command("data-disassemble");
    return command.word("-s")
        .word(hex_address(first))
        .word("-e")
        .word(hex_address(end))
        .word("--")
        .word(with_bytes ? "5" : "4");
}

Command disassemble_function(std::uint64_t address) {
    return Command("data-disassemble").word("-a").word(hex_address(address)).word("--").word("0");
}

Command list_register_names() {
    return Command("data-list-register-names");
}

Command list_register_values(std::span<const std::size_t> numbers, bool hex) {
    Command command = Command("data-list-register-values").word("--skip-unavailable").word(hex ? "x" : "N");
    for (const std::size_t number : numbers) command.number(static_cast<std::int64_t>(number));
    return command;
}

}  // namespace gpudap::mi::commands
