#include <fmt/format.h>

#include "dap/handlers/handlers.hpp"
#include "session/inspection/memory.hpp"

namespace gpudap::dap::handlers {
namespace {

constexpr std::int32_t most_bytes_read = 16 << 20;
constexpr std::int32_t most_instructions = 10'000;

protocol::Instruction present_instruction(Adapter& adapter, const mi::Instruction& instruction) {
    protocol::Instruction shown{fmt::format("{:#018x}", instruction.address), instruction.text, instruction.bytes};
    if (instruction.offset == 0) shown.symbol = instruction.function;
    if (instruction.source) {
        shown.source = adapter.source(instruction.source->file);
        shown.line = adapter.client().to_client_line(instruction.source->line);
    }
    return shown;
}

}  // namespace

Task<protocol::ReadMemoryResponse> read_memory(Adapter& adapter, protocol::ReadMemoryArguments arguments) {
    if (arguments.count > most_bytes_read)
        throw Error(ErrorId::invalid_request,
                    fmt::format("'count' may be {} at most. Read it in parts.", most_bytes_read));
    const debugger::MemoryPlace place = debugger::parse_memory_place(arguments.reference);
    const std::uint64_t address = place.address + static_cast<std::uint64_t>(arguments.offset);
    protocol::ReadMemoryResponse response{fmt::format("{:#x}", address)};
    response.bytes =
        co_await session::read_memory(adapter.debuggee(), place, arguments.offset,
                                      static_cast<std::size_t>(arguments.count), adapter.activity().work());
    response.unreadable = arguments.count - static_cast<std::int32_t>(response.bytes.size());
    co_return response;
}

Task<protocol::WriteMemoryResponse> write_memory(Adapter& adapter, protocol::WriteMemoryArguments arguments) {
    const debugger::MemoryPlace place = debugger::parse_memory_place(arguments.reference);
    const std::size_t written =
        co_await session::write_memory(adapter.debuggee(), place, arguments.offset, arguments.bytes,
                                       arguments.allows_partial, adapter.activity().work());
    if (adapter.client().takes_invalidated()) adapter.outbox().send(protocol::InvalidatedEvent{{"variables"}});
    const protocol::WriteMemoryResponse response{static_cast<std::int32_t>(written)};
    co_return response;
}

Task<protocol::DisassembleResponse> disassemble(Adapter& adapter, protocol::DisassembleArguments arguments) {
    if (arguments.count > most_instructions || arguments.instruction_offset > most_instructions ||
        arguments.instruction_offset < -most_instructions) {
        throw Error(ErrorId::invalid_request,
                    fmt::format("'instructionCount' and 'instructionOffset' may be {} at most.", most_instructions));
    }
    const std::uint64_t reference = debugger::parse_memory_place(arguments.reference).address;
    const std::vector<mi::Instruction> instructions =
        co_await session::disassemble(adapter.debuggee(), reference, arguments.offset, arguments.instruction_offset,
                                      static_cast<std::size_t>(arguments.count), adapter.activity().work());
    protocol::DisassembleResponse response;
    for (const mi::Instruction& instruction : instructions)
        response.instructions.push_back(present_instruction(adapter, instruction));
    co_return response;
}

}  // namespace gpudap::dap::handlers
