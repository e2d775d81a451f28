#include "gpu/search/tested_warps.hpp"

#include <algorithm>

#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/geometry.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

/// Reading so many warps' registers takes about as long as finding out whether the code can repeat.
constexpr std::size_t warps_worth_a_disassembly = 64;
/// A loop that only waits may have the same registers at every pass.
constexpr int most_runs_survived = 2;

}  // namespace

TestedWarps::Key TestedWarps::key_of(const backend::GpuThread& thread) const {
    return {flatten(thread.block, kernel_.grid_dim), warp_of(thread.thread, kernel_)};
}

bool TestedWarps::is_known_not_to_repeat() const {
    const FunctionFlow* const function = code_.known_at(address_);
    return function != nullptr && !function->may_repeat(address_, probe_end_);
}

Task<std::vector<std::string>> TestedWarps::read_registers(Threads threads) {
    std::vector<mi::Command> commands;
    for (const std::string& expression : debugger_.backend().instructions().all_registers({}))
        commands.push_back(mi::commands::evaluate(expression));
    const std::vector<std::vector<link::Reply>> replies =
        co_await read_in_each(debugger_, kernel_, std::move(threads), commands);
    std::vector<std::string> texts(replies.size());
    for (std::size_t index = 0; index < replies.size(); ++index) {
        for (const link::Reply& reply : replies[index]) texts[index] += reply.record.results["value"].text();
    }
    co_return texts;
}

Task<> TestedWarps::note(Judged warps) {
    Threads watched;
    for (const auto& [warp, stake] : warps) {
        records_[key_of(warp.first)] = {warp.lanes, stake};
        const bool is_cheap = registers_read_ + watched.size() < warps_worth_a_disassembly;
        if (stake == Stake::exact || (stake == Stake::tally && is_cheap)) watched.push_back(warp.first);
    }
    if (watched.empty()) co_return;
    if (registers_read_ + watched.size() > warps_worth_a_disassembly)
        co_await code_.function_at(address_, watched.front());
    if (is_known_not_to_repeat()) co_return;
    registers_read_ += watched.size();
    const std::vector<std::string> registers = co_await read_registers(watched);
    for (std::size_t index = 0; index < watched.size(); ++index)
        records_[key_of(watched[index])].registers = registers[index];
}

Task<bool> TestedWarps::remove_judged(std::vector<WaitingWarp>& warps) {
    const auto record_of = [this](const WaitingWarp& warp) {
        const auto found = records_.find(key_of(warp.first));
        return found != records_.end() && found->second.lanes == warp.lanes ? &found->second : nullptr;
    };
    Threads doubtful;
    for (const WaitingWarp& warp : warps) {
        Record* const record = record_of(warp);
        if (record == nullptr || record->is_current) continue;
        const bool needs_code = record->stake != Stake::none && record->registers.empty();
        if (needs_code) co_await code_.function_at(address_, warp.first);
        record->is_current = is_known_not_to_repeat();
        if (record->is_current) continue;
        has_guessed_ = has_guessed_ || needs_code;
        if (!record->registers.empty() && record->runs_survived <= most_runs_survived) doubtful.push_back(warp.first);
    }
    const std::vector<std::string> registers = co_await read_registers(doubtful);
    for (std::size_t index = 0; index < doubtful.size(); ++index) {
        Record& record = records_[key_of(doubtful[index])];
        record.is_current = record.registers == registers[index];
    }
    bool stood_still = false;
    std::erase_if(warps, [&](const WaitingWarp& warp) {
        const Record* const record = record_of(warp);
        const bool judged = record != nullptr && record->is_current;
        stood_still = stood_still || (judged && record->runs_survived > 0);
        return judged;
    });
    co_return stood_still;
}

void TestedWarps::on_all_ran() {
    std::erase_if(records_, [](const auto& entry) { return !entry.second.is_current; });
    for (auto& [key, record] : records_) {
        record.is_current = false;
        ++record.runs_survived;
    }
}

void TestedWarps::on_stepped(const backend::GpuThread& thread) {
    if (thread.kernel == kernel_.id) records_.erase(key_of(thread));
}

}  // namespace gpudap::gpu
