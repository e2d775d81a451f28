#include "session/inspection/memory.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"
#include "session/inspection/expressions.hpp"

namespace gpudap::session {
namespace {

/// The debugger decodes for the selected thread, so this finds one on the side that runs the code.
Task<debugger::Context> context_for_code(Debuggee& debuggee, std::uint64_t address) {
    debugger::Debugger& debugger = debuggee.debugger();
    const debugger::Context current = debuggee.threads().current_context();
    if (!debugger.has_gpu()) co_return current;
    const std::vector<std::uint64_t> addresses{address};
    const std::vector<debugger::Symbols::CodeSymbol> symbols = co_await debugger.symbols().symbols_at(addresses);
    const bool on_gpu = debugger.backend().instructions().is_code_section(symbols[0].section);
    if (on_gpu == (current.gpu_thread() != nullptr)) co_return current;
    debugger::Context other;
    const gpu::FocusCommand any_thread;
    if (on_gpu) {
        other.thread = co_await debuggee.threads().focus().resolve(any_thread);
    } else if (!debugger.host_threads().names().empty()) {
        other.thread = debugger.host_threads().names().begin()->first;
    } else {
        throw Error(ErrorId::debugger_refused,
                    fmt::format("There is no GPU code at {:#x}, and no host thread.", address));
    }
    co_return other;
}

}  // namespace

Task<std::string> read_memory(Debuggee& debuggee, debugger::MemoryPlace place, std::int64_t offset, std::size_t size,
                              Work& work) {
    debugger::Memory& memory = debuggee.debugger().memory();
    const debugger::Memory::Route route = co_await memory.route_to(place, debuggee.threads().current());
    co_return co_await memory.read(route, place.address + static_cast<std::uint64_t>(offset), size, work);
}

Task<std::size_t> write_memory(Debuggee& debuggee, debugger::MemoryPlace place, std::int64_t offset, std::string bytes,
                               bool allows_partial, Work& work) {
    require_changeable(debuggee);
    debugger::Memory& memory = debuggee.debugger().memory();
    const debugger::Memory::Route route = co_await memory.route_to(place, debuggee.threads().current());
    co_return co_await memory.write(route, place.address + static_cast<std::uint64_t>(offset), std::move(bytes),
                                    allows_partial, work);
}

Task<std::vector<mi::Instruction>> disassemble(Debuggee& debuggee, std::uint64_t address, std::int64_t offset,
                                               std::int64_t first, std::size_t count, Work& work) {
    const debugger::Context context = co_await context_for_code(debuggee, address);
    address += static_cast<std::uint64_t>(offset);
    std::vector<debugger::PlacedProbe> probes;
    if (context.gpu_thread() != nullptr) probes = co_await debuggee.debugger().probes().probes_near(address);
    debugger::Disassembler& disassembler = debuggee.debugger().disassembler();
    if (probes.empty()) co_return co_await disassembler.around(context, address, first, count, work);
    co_return co_await disassembler.around_without(std::move(probes), context, address, first, count, work);
}

}  // namespace gpudap::session
