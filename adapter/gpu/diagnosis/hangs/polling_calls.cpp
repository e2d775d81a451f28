#include "gpu/diagnosis/hangs/polling_calls.hpp"

#include <string>

#include "backend/short_names.hpp"
#include "debugger/code/register_tracing.hpp"

namespace gpudap::gpu {
namespace {

/// Unoptimised, even `atomicCAS` is two calls deep.
constexpr int most_calls_followed = 4;

/// A function's own stack is gone once it has returned, and a plain load may be of its arguments.
MemoryUse use_in_callee(const backend::Instructions& instruction_set, const debugger::CodePaths& code,
                        std::size_t index) {
    const backend::Operation& operation = code.operation(index);
    const backend::MemorySpace space =
        instruction_set.access_of(code.code()[index].text).value_or(backend::Access()).space;
    const bool is_plain_load = operation.kind == backend::Operation::Kind::loads && !operation.is_volatile &&
                               space != backend::MemorySpace::shared;
    if (space == backend::MemorySpace::local || is_plain_load) return {};
    if (operation.kind == backend::Operation::Kind::reads_clock) return {.makes_progress = true};
    return memory_use_of(instruction_set, code, index);
}

Task<MemoryUse> use_of_call(debugger::Debugger& debugger, debugger::AnyThread viewer, const debugger::CodePaths& caller,
                            std::size_t call, int depth) {
    MemoryUse use{.makes_progress = true};
    const std::optional<debugger::GpuModules::Reference> callee = co_await debugger.code().callee_of(caller, call);
    if (!callee || callee->address == 0 || depth == most_calls_followed) co_return use;
    use.makes_progress = false;
    if (debugger.backend().toolchain().reads_atomically(backend::short_function_name(callee->name))) {
        use.poll = {WaitingLoop::Kind::polls, call};
        co_return use;
    }
    const debugger::CodePoint entry = co_await debugger.code().at(viewer, callee->address);
    const debugger::CodePaths& code = *entry.code;
    const auto is_as_at_entry = [&code](const std::string& name, std::size_t reader) {
        return code.writers_of(name, reader).instructions.empty();
    };
    use.makes_progress = !entry.index;
    for (std::size_t index = 0; index < code.code().size() && !use.makes_progress; ++index) {
        MemoryUse inner = use_in_callee(debugger.backend().instructions(), code, index);
        if (code.operation(index).kind == backend::Operation::Kind::calls)
            inner = co_await use_of_call(debugger, viewer, code, index, depth + 1);
        use.makes_progress = inner.makes_progress;
        if (!inner.poll || use.poll) continue;
        WaitingLoop poll = *inner.poll;
        poll.reader = call;
        poll.access.address =
            debugger::from_present_registers(code, poll.access.address, index, is_as_at_entry).value_or("");
        use.poll = poll;
    }
    co_return use;
}

}  // namespace

Task<MemoryUses> memory_uses_of_calls(debugger::Debugger& debugger, debugger::AnyThread viewer,
                                      const debugger::CodePaths& code, debugger::CodePaths::Indices loop) {
    MemoryUses uses;
    for (const std::size_t index : loop) {
        if (code.operation(index).kind != backend::Operation::Kind::calls) continue;
        const MemoryUse use = co_await use_of_call(debugger, viewer, code, index, 0);
        uses[index] = use;
        // One such call is enough to put the loop at work.
        if (use.makes_progress) break;
    }
    co_return uses;
}

}  // namespace gpudap::gpu
