// This file holds all that differs between clients.
#pragma once

#include <cstdint>

#include "protocol/requests.hpp"

namespace gpudap::dap {

class Client {
public:
    Client() = default;
    explicit Client(const protocol::InitializeArguments& arguments)
        : line_offset_(arguments.lines_start_at_1 ? 0 : 1),
          first_column_(arguments.columns_start_at_1 ? 1 : 0),
          takes_invalidated_(arguments.supports_invalidated_event),
          takes_progress_(arguments.supports_progress),
          has_terminal_(arguments.supports_run_in_terminal),
          has_child_sessions_(arguments.supports_start_debugging),
          is_qt_creator_(arguments.client_id == "QtCreator"),
          is_vs_code_(arguments.client_id == "vscode") {}

    std::int32_t to_client_line(int line) const { return line - line_offset_; }
    /// The sum saturates, which leaves the debugger to say that there is no such line.
    int from_client_line(std::int32_t line) const { return line < INT32_MAX ? line + line_offset_ : line; }
    int first_line() const { return 1 - line_offset_; }
    std::int32_t first_column() const { return first_column_; }

    bool takes_invalidated() const { return takes_invalidated_; }
    bool takes_progress() const { return takes_progress_; }
    bool has_terminal() const { return has_terminal_; }
    bool has_child_sessions() const { return has_child_sessions_; }
    /// Such a client never sends a new breakpoint back, and so would seem to have removed it.
    bool ignores_new_breakpoints() const { return is_qt_creator_; }
    /// Such a client would remove a kernel's breakpoint for good before the kernel had loaded.
    bool drops_unverified_breakpoints() const { return is_qt_creator_; }
    /// Such a client shows all scopes as one list, in which the later of two equal names wins.
    bool merges_scopes() const { return is_qt_creator_; }
    /// A variable whose name has a dot may vanish.
    bool splits_names_at_dots() const { return is_qt_creator_; }
    /// A watch that fails would go on showing its last value, so the error must come as a value.
    bool keeps_failed_watches() const { return is_qt_creator_; }
    /// Such a client lists the threads at each stop and after each thread event, and never takes one off its list.
    bool keeps_ended_threads() const { return is_qt_creator_; }
    /// Only `exited` ends such a client's session.
    bool ignores_terminated() const { return is_qt_creator_; }
    /// Such a client asks about the exception again after each move of the focus, and gives the answer the keyboard.
    bool focuses_exception_popups() const { return is_vs_code_; }

private:
    int line_offset_ = 0;
    std::int32_t first_column_ = 1;
    bool takes_invalidated_ = false;
    bool takes_progress_ = false;
    bool has_terminal_ = false;
    bool has_child_sessions_ = false;
    bool is_qt_creator_ = false;
    bool is_vs_code_ = false;
};

}  // namespace gpudap::dap
