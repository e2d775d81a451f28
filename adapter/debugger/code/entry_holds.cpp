#include "debugger/code/entry_holds.hpp"

#include <utility>

#include "backend/probe_messages.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {

using backend::number_in;

void EntryHolds::on_record(const mi::AsyncRecord& record) {
    if (record.name == "probes-ready") may_exist_ = record.results.has("holds");
}

Task<EntryHolds::Section> EntryHolds::section_at(std::uint64_t address) {
    if (!may_exist_) co_return Section();
    if (auto known = sections_.upper_bound(address); known != sections_.begin()) {
        --known;
        if (address - known->first < known->second.size) co_return known->second;
    }
    const Symbols::CodeSymbol symbol = co_await modules_.symbol_at(address);
    const mi::Value answer = co_await modules_.ask("find-hold", symbol);
    const std::uint64_t start = number_in(answer, "start");
    if (address - start >= number_in(answer, "size")) co_return sections_[address];
    Section& section = sections_[start] = {symbol.file, number_in(answer, "size")};
    if (answer.has("wait"))
        section.hold = {start,
                        start + number_in(answer, "wait"),
                        answer["words"].text(),
                        start + number_in(answer, "detour"),
                        number_in(answer, "detour-size"),
                        answer["first"].text()};
    co_return section;
}

// The debugger takes a detour for a part of the function before it, and may then invent callers.
Task<std::optional<mi::Frame>> EntryHolds::frame_for_detour(std::uint64_t address, GpuThread viewer) {
    const Section section = co_await section_at(address);
    if (!section.hold || !section.hold->has_in_detour(address)) co_return std::nullopt;
    const std::uint64_t entry = section.hold->entry;
    const Context context{viewer};
    const link::Reply reply = co_await selection_.read(context, mi::commands::disassemble(entry, entry + 1, false));
    mi::Frame frame{.address = entry};
    for (const mi::Instruction& first : mi::read_instructions(reply.record.results)) {
        frame.function = first.function;
        frame.source = first.source;
    }
    co_return frame;
}

Task<std::vector<backend::ThreadRun>> EntryHolds::without_detours(std::vector<backend::ThreadRun> runs) {
    if (!may_exist_) co_return runs;
    std::map<std::uint64_t, std::optional<mi::Frame>> frames;
    for (backend::ThreadRun& run : runs) {
        const auto [known, is_new] = frames.try_emplace(run.address);
        if (is_new) known->second = co_await frame_for_detour(run.address, run.first);
        if (const std::optional<mi::Frame>& frame = known->second) {
            run.address = frame->address.value_or(0);
            run.source = frame->source;
        }
    }
    co_return runs;
}

Task<std::vector<backend::WarpLanes>> EntryHolds::without_detours(std::vector<backend::WarpLanes> warps) {
    if (!may_exist_) co_return warps;
    std::map<std::uint64_t, std::uint64_t> shown;
    for (backend::WarpLanes& warp : warps) {
        if (!warp.address) continue;
        const std::uint64_t address = *warp.address;
        if (shown.try_emplace(address, address).second) {
            const Section section = co_await section_at(address);
            if (section.hold && section.hold->has_in_detour(address)) shown[address] = section.hold->entry;
        }
        warp.address = shown[address];
    }
    co_return warps;
}

Task<std::vector<mi::Instruction>> EntryHolds::without_detour(std::uint64_t address,
                                                              std::vector<mi::Instruction> instructions) {
    const Section section = co_await section_at(address);
    if (!section.hold || section.hold->detour_size == 0) co_return instructions;
    for (mi::Instruction& each : instructions) {
        if (each.address == section.hold->entry) each.text = section.hold->first_instruction;
        if (section.hold->has_in_detour(each.address)) each.text = "NOP";
    }
    co_return instructions;
}

}  // namespace gpudap::debugger
