#include "debugger/code/gpu_code.hpp"

#include <utility>

#include "base/error.hpp"
#include "debugger/code/register_tracing.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {

Task<CodePoint> GpuCode::at(AnyThread viewer, std::uint64_t address) {
    for (const std::shared_ptr<const CodePaths>& known : functions_) {
        if (const std::optional<std::size_t> index = known->index_of(address)) co_return CodePoint{known, index};
    }
    std::vector<mi::Instruction> instructions = co_await disassembler_.gpu_function(viewer, address);
    std::erase_if(instructions, [](const mi::Instruction& each) { return each.text.empty(); });
    functions_.push_back(std::make_shared<CodePaths>(std::move(instructions), instruction_set_));
    co_return CodePoint{functions_.back(), functions_.back()->index_of(address)};
}

Task<CodePoint> GpuCode::at_or_near(AnyThread viewer, std::uint64_t address, std::int64_t offset, std::size_t count) {
    CodePoint point = co_await at(viewer, address);
    if (point.index) co_return point;
    const Context context{viewer};
    Work work;
    std::vector<mi::Instruction> near = co_await disassembler_.around(context, address, offset, count, work);
    std::erase_if(near, [](const mi::Instruction& each) { return each.text.empty(); });
    point.code = std::make_shared<CodePaths>(std::move(near), instruction_set_);
    point.index = point.code->index_of(address);
    co_return point;
}

Task<std::optional<mi::SourceLine>> GpuCode::line_at(AnyThread viewer, std::uint64_t address) {
    const Context context{viewer};
    const link::Reply reply = co_await selection_.read(
        context, mi::commands::disassemble(address, address + instruction_set_.instruction_size(), false));
    const std::vector<mi::Instruction> instructions = mi::read_instructions(reply.record.results);
    co_return instructions.empty() ? std::nullopt : instructions.front().source;
}

Task<std::optional<GpuModules::Reference>> GpuCode::reference_in(const CodePaths& code, std::string name,
                                                                 std::size_t reader) {
    const std::optional<std::size_t> origin = origin_of(code, std::move(name), reader);
    if (!origin) co_return std::nullopt;
    const backend::Operation& operation = code.operation(*origin);
    std::optional<std::uint64_t> offset = operation.table_offset;
    if (offset && !operation.inputs.empty() && operation.guard.empty()) {
        const std::optional<std::uint32_t> added = literal_in(code, operation.inputs.front(), *origin);
        if (!added) co_return std::nullopt;
        *offset += *added;
    }
    co_return co_await modules_.reference_in(code.code()[*origin].address, offset);
}

Task<std::optional<GpuModules::Reference>> GpuCode::callee_of(const CodePaths& code, std::size_t call) {
    const std::vector<std::string>& target = code.operation(call).arguments;
    if (!target.empty()) co_return co_await reference_in(code, target.front(), call);
    co_return co_await modules_.reference_in(code.code()[call].address, std::nullopt);
}

}  // namespace gpudap::debugger
