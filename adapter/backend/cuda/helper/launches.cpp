#include "backend/cuda/helper/launches.hpp"

#include "backend/cuda/helper/launch_order.hpp"
#include "backend/cuda/helper/probed_code.hpp"

namespace gpudap::backend::helper {
namespace {

Handle find_kernel(Word function) {
    const Locked locked;
    return find_handle(function);
}

void note_unmonitored_launch(const Handle& handle) {
    const Locked locked;
    note_unmonitored(handle.kernel);
}

Result launch_with_probes(Call& call, std::size_t function_index, const Handle& handle, Word context, Word stream) {
    const RelaxedCapture relaxed;
    const bool needs_number = fresh(shared().needs_launch_numbers);
    const Turn turn(context, stream, needs_number);
    std::uint32_t number = 0;
    ProbedFunction probed;
    {
        const Locked locked;
        number = count_launch(*handle.kernel);
        probed = prepare_kernel(handle, context);
        const std::uint32_t on_device = needs_number && turn.runs_alone() ? number : 0;
        if (probed.code != nullptr && !send_state(*probed.code, context, stream, turn.host_memory(), on_device))
            probed = {};
        if (probed.code == nullptr || probed.code->monitoring == 0) note_unmonitored(handle.kernel);
    }
    turn.start(number);
    Call of_twin = call;
    of_twin.arguments[function_index] = probed.function;
    const bool has_run = probed.code != nullptr && probed.code->is_twin && of_twin.forward() == success;
    if (probed.code != nullptr && probed.code->is_twin && !has_run) note_unmonitored_launch(handle);
    const Result result = has_run ? success : call.forward();
    // A launch that the helper does not see must not take this one's number for its own.
    if (probed.code != nullptr && needs_number)
        driver<"cuStreamWriteValue32_v2">(stream, probed.code->state + offsetof(ModuleState, launch), 0, 0);
    return result;
}

Result launch(Call& call, std::size_t function_index, Word stream) {
    shared().buffers_at_launch = shared().buffers_allocated;
    const Handle handle = find_kernel(call.arguments[function_index]);
    if (!may_be_probed(handle)) note_unmonitored_launch(handle);
    if (!may_be_probed(handle) || is_capturing(stream)) return call.forward();
    const Word context = context_for_probes(stream);
    if (context == 0) note_unmonitored_launch(handle);
    const Result result =
        context != 0 ? launch_with_probes(call, function_index, handle, context, stream) : call.forward();
    const Locked locked;
    if (context == 0 && result == success) count_launch(*handle.kernel);
    if (context != 0 && result != success) --handle.kernel->launches;
    return result;
}

}  // namespace

Result on_launch(Call& call) {
    return launch(call, 0, call.unambiguous(call.arguments[8]));
}

Result on_launch_with_attributes(Call& call) {
    struct Configuration {
        std::array<unsigned, 7> sizes;
        Word stream;
    };
    const auto* const configuration = as_pointer<const Configuration>(call.arguments[0]);
    return configuration != nullptr ? launch(call, 1, call.unambiguous(configuration->stream)) : call.forward();
}

// With no breakpoint, there is nothing to probe for and nowhere to stop, so the program runs just as it would.
Word context_for_probes(Word stream) {
    const Word context = fresh(shared().has_breakpoints) ? current_context() : 0;
    Word of_stream = 0;
    return context != 0 && driver<"cuStreamGetCtx">(stream, &of_stream) && of_stream == context ? context : 0;
}

}  // namespace gpudap::backend::helper
