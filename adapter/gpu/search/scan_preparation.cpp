#include "gpu/search/scan_preparation.hpp"

#include <fmt/format.h>

#include "gpu/search/thread_reads.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

Task<std::string> why_helper_has_no_part(debugger::Debugger& debugger) {
    if (!debugger.probes().has_helper()) co_return debugger.probes().why_no_helper();
    const debugger::ProbeQueries::Launch launch = co_await debugger.probes().running_launch();
    co_return launch.has_helper_started ? "" : debugger.backend().setup().why_helper_may_not_start();
}

}  // namespace

// A formula holds only once its variable has been assigned. Before that, the condition sees whatever the register
// holds.
Task<Formulas> proved_formulas(debugger::Debugger& debugger, backend::Kernel kernel, std::uint64_t address,
                               std::vector<std::string> variables, backend::GpuThread waiting) {
    const Formulas proved = co_await debugger.probes().prove(address, std::move(variables), waiting);
    const Threads threads{waiting};
    Formulas holding;
    for (const auto& [name, formula] : proved) {
        const std::vector<debugger::TestResult> results =
            co_await test_each(debugger, kernel, threads, fmt::format("{} == ({})", name, formula));
        if (results[0].is_met && results[0].failure.empty()) holding[name] = formula;
    }
    co_return holding;
}

// The helper knows that one of its launches runs, but not which of several kernels that is. A gate is only in its own.
Task<Formulas> number_launch(SearchContext& shared, bool is_at_gate) {
    debugger::Debugger& debugger = shared.debugger;
    debugger::ProbeQueries::Launch launch = co_await debugger.probes().running_launch();
    const std::vector<backend::Kernel> kernels = co_await debugger.kernels();
    if (kernels.size() > 1 && !is_at_gate) launch.number.reset();
    const std::string value = launch.number ? std::to_string(*launch.number) : "$gpu_dap_no_value";
    const debugger::Context anywhere;
    link::Request assignment{mi::commands::evaluate(fmt::format("{} = {}", backend::launch_variable, value)),
                             link::Effect::control};
    co_await debugger.selection().act(anywhere, std::move(assignment));
    Formulas formulas;
    if (launch.number) {
        formulas[std::string(backend::launch_variable)] = value;
        co_return formulas;
    }
    std::string reason = co_await why_helper_has_no_part(debugger);
    if (reason.empty())
        reason = fmt::format(
            "it overlaps another, was made before any breakpoint was set, is in a graph that has been changed, "
            "or was not built with {}",
            debugger.backend().toolchain().debug_flag());
    shared.say_once(fmt::format("{} has no value in this launch, because {}.", backend::launch_variable,
                                reason.substr(0, reason.find(". "))));
    co_return formulas;
}

Task<> explain_slow_search(SearchContext& shared, debugger::SharedBinding binding, bool is_at_gate) {
    debugger::Debugger& debugger = shared.debugger;
    std::string reason = co_await why_helper_has_no_part(debugger);
    if (reason.empty()) reason = debugger.gates().why_unprobed(*binding);
    if (is_at_gate)
        reason =
            "the GPU cannot be sure of its arithmetic or its addresses. Guard those with a first part, as in 'i < n && "
            "in[i] < 0'";
    if (reason.empty())
        reason =
            fmt::format("its kernel was built without {}, or was loaded or launched in a way that gpu-dap does not see",
                        debugger.backend().toolchain().debug_flag());
    shared.say_once(
        fmt::format("The host is testing '{}' in about 2,000 threads a second, because {}. A part on blockIdx or on an "
                    "index narrows the search.",
                    binding->condition.text, reason));
}

}  // namespace gpudap::gpu
