#include "backend/cuda/probes/monitors/monitored_ptx.hpp"

#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/monitors/accesses/access_functions.hpp"
#include "backend/cuda/probes/monitors/accesses/bulk_copy_monitors.hpp"
#include "backend/cuda/probes/monitors/accesses/data_monitors.hpp"
#include "backend/cuda/probes/monitors/accesses/factor_monitors.hpp"
#include "backend/cuda/probes/monitors/accesses/texture_monitors.hpp"
#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/monitors/load_log.hpp"
#include "backend/cuda/probes/monitors/number_monitors.hpp"
#include "backend/cuda/probes/monitors/scan_functions.hpp"
#include "backend/labelled_text.hpp"
#include "backend/monitoring.hpp"

namespace gpudap::backend::probes {
namespace {

/// `log` is null unless loaded NaNs are logged.
void add_monitors(FunctionEditor& editor, std::uint32_t kinds, HeldAlarms& held, LoggedLoadMonitors* log) {
    const PtxFunction& function = editor.function();
    const std::uint32_t accesses = kinds & (monitoring::reads | monitoring::writes);
    DataMonitors data(editor, accesses);
    BulkCopyMonitors copies(editor, accesses);
    NumberAlarms alarms(editor, held);
    std::vector<NumberMonitors> numbers;
    if ((kinds & monitoring::infinities) != 0) numbers.emplace_back(editor, alarms, monitoring::infinities, nullptr);
    if ((kinds & monitoring::nans) != 0) numbers.emplace_back(editor, alarms, monitoring::nans, log);
    if (log != nullptr && function.is_kernel) editor.writer().append_code(opening_of_load_log(function));
    for (std::size_t index = function.first; index < function.end; ++index) {
        editor.go_to(index);
        held.before_instruction();
        for (NumberMonitors& each : numbers) each.before_instruction();
        data.before_instruction();
        copies.before_instruction();
        if ((kinds & monitoring::reads) != 0) {
            monitor_texture_fetch(editor);
            monitor_factors(editor);
        }
        editor.pass_instruction();
        for (NumberMonitors& each : numbers) each.after_instruction();
        alarms.after_instruction();
        data.after_instruction();
        if (index + 1 == function.end) held.after_last_instruction();
        editor.end_instruction();
    }
    std::string declarations = held.declarations();
    for (const NumberMonitors& each : numbers) declarations += each.declarations();
    editor.end_function(declarations);
}

}  // namespace

std::string with_monitors(const PtxModule& module, MonitorList& list) {
    const std::uint32_t kinds = list.kinds;
    const bool logs_loads = module.is_debug && (kinds & monitoring::nans) != 0;
    const auto without_halves = logs_loads ? functions_without_halves(module) : std::set<std::string_view>();
    bool holds_alarms = false;
    Insertions insertions;
    for (const PtxFunction& function : module.functions) {
        FunctionEditor editor(module, function, list, insertions);
        HeldAlarms held(editor, kinds);
        holds_alarms = holds_alarms || held.is_wanted();
        LoggedLoadMonitors log(editor, !without_halves.contains(function.name));
        add_monitors(editor, kinds, held, logs_loads ? &log : nullptr);
    }
    insertions.emplace(module.declarations_offset, state_declaration() + alarm_functions() +
                                                       (logs_loads ? load_log_functions() : "") +
                                                       (holds_alarms ? HeldAlarms::functions() : "") +
                                                       access_functions(module) + scan_functions(module));
    if ((kinds & monitoring::reads) != 0 && mentions_any(module.text, {"tcgen05.mma", "tcgen05.cp"}))
        list.warning =
            "A kernel of this program reads shared memory with tcgen05, and watches do not see those reads.\n";
    return with_insertions(module.text, insertions);
}

}  // namespace gpudap::backend::probes
