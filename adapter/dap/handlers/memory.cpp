#include <fmt/format.h>

#include "dap/handlers/handlers.hpp"

namespace gpudap::dap::handlers {
namespace {

constexpr std::int32_t most_bytes_read = 16 << 20;
constexpr std::int32_t most_instructions = 10'000;

/// A thread on the side that runs the code at `address`.
Task<debugger::Context> context_for_code(Session& session, std::uint64_t address) {
    debugger::Debugger& debugger = session.debugger();
    const debugger::Context current = session.context();
    if (!debugger.has_gpu()) co_return current;
    const std::vector<std::uint64_t> addresses{address};
    const std::vector<debugger::Symbols::CodeSymbol> symbols = co_await debugger.symbols().symbols_at(addresses);
    const bool on_gpu = debugger.backend().instructions().is_code_section(symbols[0].section);
    if (on_gpu == (current.gpu_thread() != nullptr)) co_return current;
    debugger::Context other;
    const gpu::FocusCommand any_thread;
    if (on_gpu) {
        other.thread = co_await session.focus().resolve(any_thread);
    } else if (!debugger.host_threads().names().empty()) {
        other.thread = debugger.host_threads().names().begin()->first;
    } else {
        throw Error(ErrorId::debugger_refused,
                    fmt::format("There is no GPU code at {:#x}, and no host thread.", address));
    }
    co_return other;
}

protocol::Instruction present_instruction(Session& session, const mi::Instruction& instruction) {
    protocol::Instruction shown{fmt::format("{:#018x}", instruction.address), instruction.text, instruction.bytes};
    if (instruction.offset == 0) shown.symbol = instruction.function;
    if (instruction.source) {
        shown.source = session.sources().describe(instruction.source->file);
        shown.line = session.client().to_client_line(instruction.source->line);
    }
    return shown;
}

}  // namespace

Task<protocol::ReadMemoryResponse> read_memory(Session& session, protocol::ReadMemoryArguments arguments) {
    if (arguments.count > most_bytes_read)
        throw Error(ErrorId::invalid_request,
                    fmt::format("'count' may be {} at most. Read it in parts.", most_bytes_read));
    const debugger::MemoryPlace place = debugger::parse_memory_place(arguments.reference);
    const std::uint64_t address = place.address + static_cast<std::uint64_t>(arguments.offset);
    debugger::Memory& memory = session.debugger().memory();
    const debugger::Memory::Route route = co_await memory.route_to(place, session.current_thread());
    protocol::ReadMemoryResponse response{fmt::format("{:#x}", address)};
    response.bytes =
        co_await memory.read(route, address, static_cast<std::size_t>(arguments.count), session.activity().work());
    response.unreadable = arguments.count - static_cast<std::int32_t>(response.bytes.size());
    co_return response;
}

Task<protocol::WriteMemoryResponse> write_memory(Session& session, protocol::WriteMemoryArguments arguments) {
    if (session.debugger().run().is_core_dump()) throw Error(ErrorId::wrong_state, "A core dump cannot be changed.");
    const debugger::MemoryPlace place = debugger::parse_memory_place(arguments.reference);
    const std::uint64_t address = place.address + static_cast<std::uint64_t>(arguments.offset);
    debugger::Memory& memory = session.debugger().memory();
    const debugger::Memory::Route route = co_await memory.route_to(place, session.current_thread());
    const std::size_t written =
        co_await memory.write(route, address, arguments.bytes, arguments.allows_partial, session.activity().work());
    if (session.client().takes_invalidated()) session.outbox().send(protocol::InvalidatedEvent{{"variables"}});
    const protocol::WriteMemoryResponse response{static_cast<std::int32_t>(written)};
    co_return response;
}

Task<protocol::DisassembleResponse> disassemble(Session& session, protocol::DisassembleArguments arguments) {
    if (arguments.count > most_instructions || arguments.instruction_offset > most_instructions ||
        arguments.instruction_offset < -most_instructions) {
        throw Error(ErrorId::invalid_request,
                    fmt::format("'instructionCount' and 'instructionOffset' may be {} at most.", most_instructions));
    }
    const std::uint64_t reference = debugger::parse_memory_place(arguments.reference).address;
    const debugger::Context context = co_await context_for_code(session, reference);
    const std::vector<mi::Instruction> instructions = co_await session.debugger().disassembler().around(
        context, reference + static_cast<std::uint64_t>(arguments.offset), arguments.instruction_offset,
        static_cast<std::size_t>(arguments.count), session.activity().work());
    protocol::DisassembleResponse response;
    for (const mi::Instruction& instruction : instructions)
        response.instructions.push_back(present_instruction(session, instruction));
    co_return response;
}

}  // namespace gpudap::dap::handlers
