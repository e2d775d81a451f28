#include "gpu/views/across.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "backend/short_names.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/corrections/inherited_members.hpp"
#include "debugger/values/corrections/misleading_names.hpp"
#include "debugger/values/device/pointer_text.hpp"
#include "debugger/values/suffix.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/effects.hpp"
#include "expr/names.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/views/thread_locations.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

using Visit = debugger::Selection::Visit;
using Visited = debugger::Selection::Visited;

/// A batch takes about 80 ms, so that a cancel gets through.
constexpr std::size_t threads_per_batch = 256;
constexpr int deepest_frame = 64;
constexpr std::string_view unknown_name = "No symbol ";

/// A sampler reads a batch of threads. The batch assumes that each thread has the function at the same depth as the
/// first, and checks that. Only the threads that differ are read again.
class Sampler {
public:
    Sampler(debugger::Debugger& debugger, const debugger::Context& origin, std::string function, std::string expression)
        : debugger_(debugger),
          origin_(origin.without_calls()),
          function_(std::move(function)),
          expression_(std::move(expression)) {}

    Task<std::vector<Sample>> read(std::vector<backend::GpuThread> threads) {
        std::vector<Sample> samples(threads.size());
        std::vector<Attempt> attempts;
        for (std::size_t index = 0; index < threads.size(); ++index) {
            samples[index].thread = threads[index].thread;
            attempts.push_back({threads[index], origin_.frame, origin_.frame != 0, &samples[index]});
        }
        while (!attempts.empty()) {
            std::vector<Visit> visits;
            visits.reserve(attempts.size());
            for (const Attempt& attempt : attempts) visits.push_back(visit_for(attempt));
            const std::vector<Visited> results = co_await debugger_.selection().visit(std::move(visits), origin_);
            const bool is_rewritten = co_await reach_inherited_members(results);
            if (is_rewritten) continue;
            std::vector<Attempt> again;
            for (std::size_t index = 0; index < results.size(); ++index) {
                if (!settle(attempts[index], results[index])) again.push_back(attempts[index]);
            }
            attempts = std::move(again);
        }
        co_await correct_register_pairs();
        if (!after_failure_.empty()) co_await mark_overwritten();
        co_return samples;
    }

private:
    struct Attempt {
        backend::GpuThread thread;
        int frame = 0;
        bool lists_stack = false;
        Sample* sample = nullptr;
        bool follows_reference = false;
    };

    Visit visit_for(const Attempt& attempt) const {
        const std::string text =
            attempt.follows_reference ? debugger::referent_expression(expression_, false) : expression_;
        Visit visit{attempt.thread, attempt.frame, {}, {mi::commands::evaluate(text)}};
        if (attempt.lists_stack) visit.of_thread.push_back(mi::commands::list_frames(0, deepest_frame));
        return visit;
    }

    /// This tries once, at the first error.
    Task<bool> reach_inherited_members(const std::vector<Visited>& results) {
        const auto failed = std::ranges::find_if(
            results, [](const Visited& result) { return result.resident && result.replies.back().failed(); });
        if (failed == results.end() || std::exchange(has_tried_bases_, true)) co_return false;
        const std::optional<std::string> inherited = co_await debugger::reach_into_bases(
            debugger_.selection(), origin_, expression_, failed->replies.back().record.error_message());
        expression_ = inherited.value_or(expression_);
        co_return inherited.has_value();
    }

    /// This fills in the sample, or else corrects the attempt.
    bool settle(Attempt& attempt, const Visited& result) {
        Sample& sample = *attempt.sample;
        if (!result.resident || result.is_masked) {
            sample.problem = result.resident ? "inactive" : "exited";
            return true;
        }
        if (!attempt.lists_stack && (!result.innermost || result.innermost->function != function_)) {
            attempt.lists_stack = true;
            attempt.frame = 1;
            return false;
        }
        bool has_asserted = false;
        std::optional<std::uint64_t> address = result.innermost ? result.innermost->address : std::nullopt;
        if (attempt.lists_stack) {
            const std::vector<mi::Frame> stack = mi::read_stack(result.replies.front().require());
            const auto found = std::ranges::find(stack, function_, &mi::Frame::function);
            if (found == stack.end()) {
                sample.problem = "not in " + backend::short_function_name(function_);
                return true;
            }
            const bool guessed = attempt.frame < std::ssize(stack) && stack[attempt.frame].function == function_;
            if (!guessed) attempt.frame = static_cast<int>(found - stack.begin());
            if (!guessed) return false;
            address = stack[attempt.frame].address;
            has_asserted = debugger_.backend().storage().overwrites_callers_registers(stack.front());
        }
        if (has_asserted || debugger_.fault())
            after_failure_.emplace_back(attempt, result.innermost ? result.innermost->address : std::nullopt);
        take_value(sample, result.replies.back());
        answered_.emplace_back(attempt, address);
        return !debugger::is_bare_reference(sample.value) || std::exchange(attempt.follows_reference, true);
    }

    static void take_value(Sample& sample, const link::Reply& reply) {
        if (reply.not_recorded()) reply.require();
        sample.value = debugger::without_misleading_names(reply.record.results["value"].text());
        sample.value = debugger::without_pointer_text(sample.value);
        const std::string error = reply.record.error_message();
        if (reply.failed()) sample.problem = debugger::explain_for_gpu(mi::trim(error));
        if (sample.problem.starts_with(unknown_name)) sample.problem = "out of scope";
        if (sample.value == "<optimized out>" || error.find("optimized out") != std::string::npos)
            sample.problem = "optimised out";
    }

    Task<> correct_register_pairs() {
        debugger::RegisterPairs& register_pairs = debugger_.values().register_pairs();
        const std::vector<std::string> names = expr::names_in(expression_);
        for (const auto& [attempt, address] : std::exchange(answered_, {})) {
            debugger::Context context = origin_;
            context.thread = attempt.thread;
            context.frame = attempt.frame;
            const auto [known, is_new] = registers_at_.try_emplace({address, attempt.frame == 0});
            debugger::RegisterPairs::Layout& registers = known->second;
            if (is_new) registers = co_await register_pairs.layout_of(context, names);
            if (!registers.halved.empty()) {
                attempt.sample->problem = "optimised out";
                continue;
            }
            const auto true_values = co_await register_pairs.true_values(context, registers.pairs);
            if (true_values.empty()) continue;
            const link::Reply reply = co_await debugger_.selection().read(
                context, mi::commands::evaluate(expr::with_names_replaced(expression_, true_values)));
            attempt.sample->problem.clear();
            take_value(*attempt.sample, reply);
        }
    }

    // The lanes of a warp that are at the same instruction have run the same ones since the failure.
    Task<> mark_overwritten() {
        const backend::Kernel kernel = co_await kernel_of(debugger_, std::get<backend::GpuThread>(origin_.thread));
        std::map<std::tuple<std::uint64_t, std::optional<std::uint64_t>, int>, std::string> reasons;
        for (const auto& [attempt, address] : std::exchange(after_failure_, {})) {
            const auto [reason, is_new] =
                reasons.try_emplace({warp_of(attempt.thread.thread, kernel), address, attempt.frame});
            if (is_new) {
                const debugger::Context context{attempt.thread, attempt.frame};
                const auto loss = co_await debugger_.values().overwritten().first_in(context, expression_);
                if (loss) reason->second = loss->reason;
            }
            if (!reason->second.empty()) attempt.sample->problem = reason->second;
        }
    }

    debugger::Debugger& debugger_;
    debugger::Context origin_;
    std::string function_;
    std::string expression_;
    bool has_tried_bases_ = false;
    /// Each has the address that its thread is at.
    std::vector<std::pair<Attempt, std::optional<std::uint64_t>>> after_failure_;
    /// Each has the address of its frame.
    std::vector<std::pair<Attempt, std::optional<std::uint64_t>>> answered_;
    /// The key is a frame's address, and whether the frame is the innermost.
    std::map<std::pair<std::optional<std::uint64_t>, bool>, debugger::RegisterPairs::Layout> registers_at_;
};

}  // namespace

Task<Across> read_across(debugger::Debugger& debugger, debugger::Context frame, AcrossCommand command, Work& work) {
    // The values are compared, for which a negative number must have its sign.
    frame.reader = debugger::Reader::adapter;
    const debugger::Suffixed typed =
        co_await debugger::read_suffix(debugger.values(), frame.without_calls(), command.expression);
    const debugger::Computable computable = co_await debugger.values().for_many_threads(frame, typed.expression);
    if (computable.effects == expr::Effects::assigns_or_calls)
        throw Error(ErrorId::invalid_request, "'gpu across' only reads: its expression may not assign or call.");
    co_await debugger.values().require_readable(frame, typed.expression);
    Across across{.command = command, .origin = std::get<backend::GpuThread>(frame.thread)};
    across.kernel = co_await kernel_of(debugger, across.origin);
    const debugger::Stacks::Stack stack =
        co_await debugger.stacks().stack(frame.thread, static_cast<std::size_t>(frame.frame) + 1);
    across.function = stack.frames.at(static_cast<std::size_t>(frame.frame)).function;

    const Dim3 shape = across.kernel.block_dim;
    const bool whole_block = command.unit == Unit::block;
    const std::uint64_t first =
        whole_block ? 0 : warp_of(across.origin.thread, across.kernel) * across.kernel.warp_size;
    const std::uint64_t end = whole_block ? volume(shape) : std::min(first + across.kernel.warp_size, volume(shape));
    Sampler sampler(debugger, typed.reading(frame), across.function, computable.text);
    for (std::uint64_t start = first; start < end; start += threads_per_batch) {
        work.advance(start - first, end - first);
        std::vector<backend::GpuThread> threads(std::min<std::uint64_t>(threads_per_batch, end - start), across.origin);
        for (std::size_t index = 0; index < threads.size(); ++index)
            threads[index].thread = unflatten(start + index, shape);
        const std::vector<Sample> batch = co_await sampler.read(std::move(threads));
        across.samples.insert(across.samples.end(), batch.begin(), batch.end());
    }
    across.pattern = find_pattern(across.samples, shape);
    across.pattern.text = typed.shown(across.pattern.text);
    for (Sample& sample : across.samples) sample.value = typed.shown(sample.value);
    co_return across;
}

}  // namespace gpudap::gpu
