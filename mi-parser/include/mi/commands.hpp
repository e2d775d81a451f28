// This header builds the commands that every gdb has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "mi/command.hpp"
#include "mi/ids.hpp"

namespace gpudap::mi::commands {

Command set(std::string_view setting_and_value);
Command console(std::string_view line);
/// Takes a user's line as an MI command if it starts with a dash, and otherwise as a console command.
Command mi_or_console(std::string_view line);
/// Asks whether the debugger has an MI command; the answer is at `command.exists`.
Command has_command(std::string_view operation);
Command exit();

/// Some console commands undo backslashes and quotes in a file name, and so need it escaped.
std::string escape_file_name(std::string_view path);
Command load_program(std::string_view path);
Command change_directory(std::string_view path);
/// `kind` is a word such as "core" or "remote".
Command select_target(std::string_view kind, std::string_view place);
Command attach(int process);
Command detach();
/// Copies a file from a remote target.
Command fetch_file(std::string_view remote_path, std::string_view local_path);
Command list_libraries();
Command list_source_files();
/// Lists only the files whose name, without its folder, is `name`.
Command list_source_files(std::string_view name);

Command run(bool stop_at_main);
Command resume();
Command next();
Command step();
Command finish();
Command next_instruction();
Command step_instruction();
Command interrupt();

/// A breakpoint at a line or a function stays pending if the place is not loaded yet.
Command break_at_line(std::string_view file, int line, bool enabled);
Command break_at_function(std::string_view function, bool enabled);
/// These two make a disabled breakpoint whose condition is parsed only once the place has loaded.
Command break_at_line_if(std::string_view file, int line, std::string_view condition);
Command break_at_function_if(std::string_view function, std::string_view condition);
Command break_at_address(std::uint64_t address, bool enabled);
/// The breakpoint is deleted at its first hit.
Command break_at_main();
enum class Access : std::uint8_t { write, read, any };
Command watch(std::string_view expression, Access access);
enum class ExceptionEvent : std::uint8_t { thrown, caught };
/// `type_pattern` is a regular expression, or empty for every type.
Command catch_exception(ExceptionEvent event, std::string_view type_pattern);
/// Without `force`, a condition that is valid at none of the breakpoint's locations is an error.
Command break_condition(BreakpointNumber number, std::string_view condition, bool force);
Command break_enable(BreakpointNumber number);
/// The breakpoint lets its next so many hits pass.
Command break_ignore(BreakpointNumber number, std::size_t count);
Command break_disable(BreakpointNumber number);
Command break_enable_location(std::string_view number);
Command break_disable_location(std::string_view number);
Command break_info(BreakpointNumber number);
Command break_delete(BreakpointNumber number);

Command list_threads();
Command describe_thread(ThreadId thread);
Command select_thread(ThreadId thread);
Command select_frame(int level);
/// Both ends are included.
Command list_frames(int first, int last);
Command count_frames();

enum class Values : std::uint8_t { none, simple, all };
Command list_variables(Values values);
Command evaluate(std::string_view expression);
/// Completes a console line.
Command complete(std::string_view line);
Command enable_pretty_printing();

/// Makes a floating variable object, which the debugger names. It follows the selection at each update.
Command create_varobj(std::string_view expression);
Command update_varobj(std::string_view name);
/// An update reads no more than this many of the children that a pretty-printer makes.
Command limit_varobj_updates(std::string_view name, std::size_t count);
Command assign_varobj(std::string_view name, std::string_view value);
Command delete_varobj(std::string_view name);
/// Lists children [first, end).
Command list_children(std::string_view name, std::size_t first, std::size_t end);

Command read_memory(std::uint64_t address, std::size_t size);
Command write_memory(std::uint64_t address, std::string_view bytes);
/// Disassembles [first, end), with source lines if the first instruction has one.
Command disassemble(std::uint64_t first, std::uint64_t end, bool with_bytes);
/// Disassembles the whole function that holds the address, with no bytes or source lines.
Command disassemble_function(std::uint64_t address);
Command list_register_names();
Command list_register_values(std::span<const std::size_t> numbers, bool hex);

}  // namespace gpudap::mi::commands
