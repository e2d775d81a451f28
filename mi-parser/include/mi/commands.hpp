// The commands that every gdb has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "mi/command.hpp"
#include "mi/ids.hpp"

namespace gpudap::mi::commands {

Command set(std::string_view setting_and_value);
Command console(std::string_view line);
/// Asks whether the debugger has an MI command; the answer is at `command.exists`.
Command has_command(std::string_view operation);
Command exit();

Command load_program(std::string_view path);
Command change_directory(std::string_view path);

Command run(bool stop_at_main);
Command resume();
Command next();
Command step();
Command finish();
Command interrupt();

/// Both stay pending if the place is not loaded yet.
Command break_at_line(std::string_view file, int line, bool enabled);
Command break_at_function(std::string_view function, bool enabled);
/// Without `force`, a condition that is valid at none of the breakpoint's locations is an error.
Command break_condition(BreakpointNumber number, std::string_view condition, bool force);
Command break_enable(BreakpointNumber number);
Command break_info(BreakpointNumber number);
Command break_delete(BreakpointNumber number);

Command list_threads();
Command select_thread(ThreadId thread);
Command select_frame(int level);
/// Both ends are included.
Command list_frames(int first, int last);

enum class Values : std::uint8_t { simple, all };
Command list_variables(Values values);
Command evaluate(std::string_view expression);

/// Makes a floating variable object, which the debugger names. It follows the selection at each update.
Command create_varobj(std::string_view expression);
Command update_varobj(std::string_view name);
Command delete_varobj(std::string_view name);
Command varobj_expression(std::string_view name);
/// Lists children [first, end).
Command list_children(std::string_view name, std::size_t first, std::size_t end);

}  // namespace gpudap::mi::commands
