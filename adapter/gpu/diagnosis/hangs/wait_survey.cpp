#include "gpu/diagnosis/hangs/wait_survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "backend/short_names.hpp"
#include "base/error.hpp"
#include "gpu/diagnosis/hangs/wait_sites.hpp"
#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/geometry.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t most_warps_fingerprinted = 16;

/// The key is a flat block and a warp's number.
using WarpKey = std::pair<std::uint64_t, std::uint64_t>;

WarpKey warp_key_of(const backend::ThreadRun& run, const backend::Kernel& kernel) {
    return {flatten(run.first.block, kernel.grid_dim), warp_of(run.first.thread, kernel)};
}

class Survey {
public:
    Survey(debugger::Debugger& debugger, backend::Kernel kernel, backend::GpuThread viewer)
        : debugger_(debugger), kernel_(std::move(kernel)), sites_(debugger, viewer) {}

    Task<std::vector<WaitingRun>> run(std::vector<backend::ThreadRun> runs) {
        std::map<WarpKey, std::set<std::uint64_t>> addresses;
        for (const backend::ThreadRun& run : runs) addresses[warp_key_of(run, kernel_)].insert(run.address);
        Witnesses witnesses;
        std::map<std::pair<WarpAt, bool>, Wait> asked;
        std::vector<WaitingRun> all;
        for (backend::ThreadRun& run : runs) {
            const bool is_split = addresses[warp_key_of(run, kernel_)].size() > 1;
            Wait wait{.witness = run.first};
            if (const std::optional<backend::GpuThread> witness = witnesses.choose_for(run, kernel_)) {
                const auto [known, is_new] = asked.try_emplace({WarpAt(*witness, run.address, kernel_), is_split});
                if (is_new) known->second = co_await ask(*witness, run.address, is_split);
                wait = known->second;
            }
            if (wait.placement.users_line) run.source = wait.placement.users_line;
            all.push_back({std::move(run), std::move(wait)});
        }
        const auto is_at_work = [](const WaitingRun& each) { return each.wait.kind == WaitKind::at_work; };
        if (const std::optional<std::uint64_t> unread = sites_.unread_address();
            unread && std::ranges::all_of(all, is_at_work))
            throw Error(
                ErrorId::debugger_refused,
                fmt::format("The debugger cannot disassemble the code at {:#x}, so a wait at a barrier cannot be "
                            "seen. 'gpu-dap doctor' checks its tools.",
                            *unread));
        for (WaitingRun& each : all) each.wait.may_poll = is_at_work(each) && !sites_.has_read_all_loops();
        if (std::ranges::any_of(addresses, [](const auto& entry) { return entry.second.size() > 1; }))
            co_await mark_held_lanes(all);
        co_return all;
    }

private:
    /// The result is missing for an expression that is empty, or that the debugger cannot evaluate.
    Task<std::optional<std::uint64_t>> evaluate(debugger::Context context, std::string expression) {
        if (const std::optional<Wide> number = whole_number_in(expression);
            number && expression.find(' ') == std::string::npos)
            co_return static_cast<std::uint64_t>(*number);
        if (expression.empty()) co_return std::nullopt;
        link::Reply reply;
        try {
            reply = co_await debugger_.selection().read(context, mi::commands::evaluate(expression));
        } catch (const Error& error) {
            if (error.id() != ErrorId::not_recorded) throw;
        }
        const std::optional<Wide> number = whole_number_in(reply.record.results["value"].text());
        co_return number ? std::optional(static_cast<std::uint64_t>(*number)) : std::nullopt;
    }

    Task<> read_memory(debugger::Context context, backend::Access access, Wait& wait) {
        const std::optional<std::uint64_t> address = co_await evaluate(context, access.address);
        if (!address) co_return;
        const backend::Memory& memory = debugger_.backend().memory();
        wait.is_in_shared =
            access.space == backend::MemorySpace::shared || memory.offset_in_shared(*address) == *address;
        const std::uint64_t place = wait.is_in_shared ? memory.offset_in_shared(*address) : *address;
        wait.address = place;
        const std::map<std::uint64_t, const char*> types{
            {1, "unsigned char"}, {2, "unsigned short"}, {4, "unsigned int"}};
        const std::string object =
            memory.device_object(types.contains(access.size) ? types.at(access.size) : "unsigned long", place,
                                 wait.is_in_shared ? backend::MemorySpace::shared : access.space);
        wait.value = co_await evaluate(context, object);
    }

    Task<> take_site(WaitSite site, int frame, Wait& wait) {
        const debugger::Context context{wait.witness, frame};
        wait.kind = site.kind;
        if (frame == 0) wait.changing_registers = site.changing_registers;
        if (site.kind == WaitKind::block_barrier && site.arguments.size() == 2) {
            wait.barrier_number = co_await evaluate(context, site.arguments[0]);
            const std::optional<std::uint64_t> count = co_await evaluate(context, site.arguments[1]);
            wait.expected_threads = count.value_or(0);
        }
        if (site.kind == WaitKind::warp_mask && !site.arguments.empty())
            wait.mask = co_await evaluate(context, site.arguments[0]);
        co_await read_memory(context, site.access, wait);
        if (frame == 0) wait.placement.rewind = {frame, site.address, site.source};
    }

    /// Unoptimised, a loop's condition is often a call, and the thread may be inside that.
    Task<> look_at_callers(const std::vector<mi::Frame>& stack, Wait& wait) {
        for (std::size_t index = 1; index < stack.size() && wait.kind == WaitKind::at_work; ++index) {
            if (stack[index].address == stack[index - 1].address) continue;
            const std::uint64_t call =
                stack[index].address.value_or(0) - debugger_.backend().instructions().instruction_size();
            const std::optional<WaitSite> loop = co_await sites_.loop_at(call);
            if (!loop) continue;
            co_await take_site(*loop, stack[index].level, wait);
            const std::vector<mi::Frame> callers(stack.begin() + static_cast<std::ptrdiff_t>(index), stack.end());
            wait.placement.users_line = users_line_in(debugger_, callers);
        }
    }

    /// The toolkit builds its larger barriers from a block's barrier and a loop.
    Task<> look_for_toolkits_barrier(const std::vector<mi::Frame>& stack, Wait& wait) {
        using Barrier = backend::Toolchain::Barrier;
        const backend::Toolchain& toolchain = debugger_.backend().toolchain();
        for (auto frame = stack.begin(); frame != toolchain.first_users_frame(stack); ++frame) {
            const Barrier barrier = toolchain.barrier_in(backend::short_function_name(frame->function));
            if (barrier == Barrier::grid) {
                wait.kind = WaitKind::grid_barrier;
                wait.barrier_number.reset();
            }
            if (barrier != Barrier::in_memory || wait.kind != WaitKind::at_work) continue;
            wait.kind = WaitKind::phase_barrier;
            const debugger::Context context{wait.witness, frame->level};
            const std::string object = co_await debugger_.values().register_pairs().correct(context, "this");
            const backend::Access word{
                .size = 8, .space = backend::MemorySpace::shared, .address = "(unsigned long)" + object};
            co_await read_memory(context, word, wait);
        }
    }

    Task<Wait> ask(backend::GpuThread witness, std::uint64_t address, bool is_split) {
        Wait wait{.witness = witness};
        const debugger::Context context{witness};
        const std::vector<WaitSite> sites = co_await sites_.at(address, is_split);
        for (const WaitSite& site : sites) {
            const std::optional<std::uint64_t> holds = co_await evaluate(context, site.guard);
            if (holds == 0) continue;
            co_await take_site(site, 0, wait);
            break;
        }
        const std::optional<Rewind> rewind = wait.placement.rewind;
        const std::vector<mi::Frame> stack = co_await complete_stack_of(debugger_, witness, rewind);
        wait.placement.users_line = stack.empty() && rewind ? rewind->source : users_line_in(debugger_, stack);
        // A thread really is anywhere in its loop, and its stack should say where.
        if (!wait.changing_registers.value_or(std::vector<std::string>()).empty()) wait.placement.rewind.reset();
        co_await look_for_toolkits_barrier(stack, wait);
        co_await look_at_callers(stack, wait);
        co_return wait;
    }

    Task<> mark_held_lanes(std::vector<WaitingRun>& all) {
        std::vector<backend::WarpLanes> warps;
        try {
            warps = co_await debugger_.warps(kernel_);
        } catch (const Error& error) {
            if (error.id() != ErrorId::not_recorded) throw;
        }
        std::map<WarpKey, std::optional<std::uint64_t>> running;
        for (const backend::WarpLanes& warp : warps)
            running[{flatten(warp.block, kernel_.grid_dim), warp_of(warp.member, kernel_)}] = warp.address;
        for (WaitingRun& each : all) {
            const bool is_held = running[warp_key_of(each.run, kernel_)].value_or(each.run.address) != each.run.address;
            if (!is_held || each.wait.kind != WaitKind::at_work) continue;
            // The lanes of two loops take turns.
            const debugger::AnyThread viewer = all.front().run.first;
            const debugger::CodePoint point = co_await debugger_.code().at(viewer, each.run.address);
            const std::size_t index = point.index.value_or(0);
            const auto reconverges = [&](std::size_t at) {
                return point.code->operation(at).kind == backend::Operation::Kind::reconverges;
            };
            if (point.index && (reconverges(index) || (index > 0 && reconverges(index - 1)) ||
                                point.code->loops_around(index).empty()))
                each.wait.kind = WaitKind::branch_end;
        }
    }

    debugger::Debugger& debugger_;
    backend::Kernel kernel_;
    WaitSites sites_;
};

Task<std::string> steady_registers(debugger::Debugger& debugger, Wait wait) {
    std::vector<mi::Command> reads;
    for (const std::string& group :
         debugger.backend().instructions().all_registers(wait.changing_registers.value_or(std::vector<std::string>())))
        reads.push_back(mi::commands::evaluate(group));
    const debugger::Context context{wait.witness};
    const std::vector<link::Reply> replies = co_await debugger.selection().read(context, std::move(reads));
    std::string text;
    for (const link::Reply& reply : replies) text += reply.record.results["value"].text();
    co_return text;
}

}  // namespace

Task<std::vector<WaitingRun>> survey_waits(debugger::Debugger& debugger, backend::Kernel kernel) {
    const std::vector<backend::ThreadRun> runs = co_await debugger.thread_runs(kernel);
    if (runs.empty()) co_return std::vector<WaitingRun>();
    Survey survey(debugger, kernel, runs.front().first);
    co_return co_await survey.run(split_by_warp(runs, kernel));
}

Task<std::string> fingerprint_of(debugger::Debugger& debugger, backend::Kernel kernel,
                                 const std::vector<WaitingRun>& runs) {
    std::string text = std::to_string(kernel.id);
    std::size_t read = 0;
    for (const auto& [run, wait] : runs) {
        if (wait.kind == WaitKind::at_work) continue;
        text += fmt::format(" {}:{}:{}", flatten(run.first.block, kernel.grid_dim),
                            flatten(run.first.thread, kernel.block_dim), static_cast<int>(wait.kind));
        if (wait.placement.rewind) text += fmt::format("@{}", wait.placement.rewind->address);
        if (wait.witness == run.first && wait.changing_registers && ++read <= most_warps_fingerprinted)
            text += co_await steady_registers(debugger, wait);
    }
    co_return text;
}

}  // namespace gpudap::gpu
