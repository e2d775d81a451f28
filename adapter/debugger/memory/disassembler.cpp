#include "debugger/memory/disassembler.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

constexpr std::uint64_t longest_host_instruction = 15;
constexpr std::uint64_t code_page_bytes = 4096;
/// x86 decoded from the middle of an instruction falls into step within a few more.
constexpr std::uint64_t settling_bytes = 64;

std::uint64_t end_of(const mi::Instruction& instruction) {
    const auto digits = std::ranges::count_if(instruction.bytes, [](char c) { return c != ' '; });
    return instruction.address + std::max<std::uint64_t>(static_cast<std::uint64_t>(digits) / 2, 1);
}

}  // namespace

Task<Disassembler::Instructions> Disassembler::decode(Context context, std::uint64_t first, std::uint64_t end) {
    const link::Reply reply = co_await selection_.read(context, mi::commands::disassemble(first, end, true));
    if (reply.not_recorded()) reply.require();
    co_return mi::read_instructions(reply.record.results);
}

Task<Disassembler::Instructions> Disassembler::on_gpu(Context context, std::uint64_t first, std::size_t count) {
    const std::uint64_t size = instruction_set_.instruction_size();
    Instructions all(count);
    for (std::size_t index = 0; index < count; ++index) all[index].address = first + (index * size);
    // The bytes would come from the host's memory: zeros, or in a core dump an error.
    const link::Reply reply =
        co_await selection_.read(context, mi::commands::disassemble(first, first + (count * size), false));
    // Between functions the debugger lists every byte, with no text.
    for (mi::Instruction& instruction : mi::read_instructions(reply.require())) {
        const std::uint64_t distance = instruction.address - first;
        if (distance % size == 0 && distance / size < count) all[distance / size] = std::move(instruction);
    }
    co_return all;
}

// A range fails whole if any of it cannot be read, so this reads page by page.
Task<Disassembler::Instructions> Disassembler::onwards(Context context, std::uint64_t address, std::size_t count,
                                                       Work& work) {
    Instructions found;
    while (found.size() < count) {
        work.advance(found.size(), count);
        const std::uint64_t to_page_end = code_page_bytes - (address % code_page_bytes);
        const std::uint64_t size = std::min(to_page_end, (count - found.size()) * longest_host_instruction);
        Instructions more = co_await decode(context, address, address + size);
        // The last instruction of a page may reach into one that is not there.
        if (more.empty() && size > longest_host_instruction)
            more = co_await decode(context, address, address + size - longest_host_instruction);
        if (more.empty()) break;
        address = end_of(more.back());
        found.insert(found.end(), more.begin(), more.end());
    }
    while (found.size() < count) found.push_back({.address = address++});
    found.resize(count);
    co_return found;
}

Task<Disassembler::Instructions> Disassembler::backwards(Context context, std::uint64_t address, std::size_t count,
                                                         Work& work) {
    Instructions found;
    std::uint64_t first = address - std::min(address, (count * longest_host_instruction) + settling_bytes);
    const std::uint64_t alignment = context.gpu_thread() != nullptr ? instruction_set_.instruction_size() : 1;
    first -= first % alignment;
    for (std::uint64_t slips = 0; first < address && slips <= longest_host_instruction;) {
        work.advance(0, count);
        Instructions tried = co_await decode(context, first, address);
        if (tried.empty()) {
            first += code_page_bytes - (first % code_page_bytes);
        } else if (end_of(tried.back()) != address) {
            first += alignment;
            ++slips;
        } else {
            found = std::move(tried);
            break;
        }
    }
    found.erase(found.begin(), found.end() - static_cast<std::ptrdiff_t>(std::min(count, found.size())));
    Instructions all(count - found.size());
    const std::uint64_t lowest = found.empty() ? address : found.front().address;
    for (std::size_t index = 0; index < all.size(); ++index) all[index].address = lowest - all.size() + index;
    all.insert(all.end(), found.begin(), found.end());
    co_return all;
}

// A range that starts in code with no lines gets none at all, so each such function is asked for by itself.
Task<> Disassembler::add_source_lines(Context context, Instructions& instructions) {
    std::vector<mi::Command> ranges;
    for (auto first = instructions.begin(); first != instructions.end();) {
        const auto end = std::find_if(first, instructions.end(),
                                      [&](const mi::Instruction& other) { return other.function != first->function; });
        if (!first->source && !first->function.empty())
            ranges.push_back(mi::commands::disassemble(first->address, std::prev(end)->address + 1, false));
        first = end;
    }
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(ranges));
    std::map<std::uint64_t, std::optional<mi::SourceLine>> lines;
    for (const link::Reply& reply : replies) {
        for (const mi::Instruction& each : mi::read_instructions(reply.record.results))
            lines[each.address] = each.source;
    }
    for (mi::Instruction& instruction : instructions) {
        if (!instruction.source) instruction.source = lines[instruction.address];
    }
}

Task<Disassembler::Instructions> Disassembler::around(Context context, std::uint64_t address, std::int64_t offset,
                                                      std::size_t count, Work& work) {
    Instructions all;
    if (count == 0) co_return all;
    if (context.gpu_thread() != nullptr && !instruction_set_.sizes_vary()) {
        all = co_await on_gpu(
            context, address + (static_cast<std::uint64_t>(offset) * instruction_set_.instruction_size()), count);
        all = co_await holds_.without_detour(address, std::move(all));
    } else {
        const std::int64_t end = offset + static_cast<std::int64_t>(count);
        if (offset < 0) all = co_await backwards(context, address, static_cast<std::size_t>(-offset), work);
        const Instructions later =
            co_await onwards(context, address, static_cast<std::size_t>(std::max<std::int64_t>(end, 0)), work);
        all.insert(all.end(), later.begin() + std::max<std::int64_t>(offset, 0), later.end());
        all.resize(count);
    }
    co_await add_source_lines(context, all);
    co_return all;
}

Task<Disassembler::Instructions> Disassembler::gpu_function(AnyThread viewer, std::uint64_t address) {
    const Context context{viewer};
    const link::Reply reply = co_await selection_.read(context, mi::commands::disassemble_function(address));
    co_return co_await holds_.without_detour(address, mi::read_instructions(reply.record.results));
}

Task<Disassembler::Instructions> Disassembler::around_without(std::vector<PlacedProbe> probes, Context context,
                                                              std::uint64_t address, std::int64_t offset,
                                                              std::size_t count, Work& work) {
    const std::uint64_t size = instruction_set_.instruction_size();
    const auto is_hidden = [&probes](std::uint64_t each) { return address_behind(probes, each) != each; };
    std::uint64_t first = address_behind(probes, address);
    for (; offset < 0; offset += is_hidden(first) ? 0 : 1) first -= size;
    for (; offset > 0; --offset) first = address_behind(probes, first + size);
    std::uint64_t end = first;
    for (std::size_t index = 0; index < count; ++index) end = address_behind(probes, end) + size;
    Instructions all = co_await around(context, first, 0, (end - first) / size, work);
    std::erase_if(all, [&is_hidden](const mi::Instruction& each) { return is_hidden(each.address); });
    co_return all;
}

}  // namespace gpudap::debugger
