#include "gpu/diagnosis/hangs/polling_loops.hpp"

#include <algorithm>
#include <vector>

#include "debugger/code/register_tracing.hpp"

namespace gpudap::gpu {
namespace {

using debugger::CodePaths;
using Effect = backend::Operation::Kind;

/// This finds the instructions of a loop that decide whether a thread leaves it.
class Deciders {
public:
    Deciders(const CodePaths& code, const CodePaths::Indices& loop) : code_(code), loop_(loop) {
        for (const std::size_t index : loop) {
            const std::vector<std::size_t>& next = code.successors(index);
            const bool may_leave =
                std::ranges::any_of(next, [&loop](std::size_t each) { return !loop.contains(each); });
            if (may_leave || code.operation(index).kind == Effect::leaves) follow(index);
            // A jump with no operand can still be conditional, on something that is not seen here.
            counts = counts || (may_leave && code.operation(index).inputs.empty());
        }
        // A flag that is set on one way through the loop depends on the choice of that way.
        for (const std::size_t index : loop) {
            if (has_choice_ && code.successors(index).size() > 1) follow(index);
        }
    }

    CodePaths::Indices instructions;
    /// One of them computes from its own result in the pass before.
    bool counts = false;

private:
    void follow(std::size_t index) {
        if (const auto again = std::ranges::find(path_, index); again != path_.end())
            counts = counts || std::any_of(again, path_.end(), [this](std::size_t each) {
                         return code_.operation(each).kind != Effect::copies;
                     });
        if (counts || !instructions.insert(index).second) return;
        path_.push_back(index);
        for (const std::string& input : code_.operation(index).inputs) {
            const CodePaths::Indices writers = code_.writers_of(input, index, &loop_).instructions;
            has_choice_ = has_choice_ || writers.size() > 1 || std::ranges::any_of(writers, [this](std::size_t each) {
                              return code_.operation(each).literal.has_value();
                          });
            for (const std::size_t writer : writers) {
                // A call leaves junk in the argument registers, which the next call may not even read.
                if (code_.operation(index).kind != Effect::calls || code_.operation(writer).kind != Effect::calls)
                    follow(writer);
            }
        }
        path_.pop_back();
    }

    const CodePaths& code_;
    const CodePaths::Indices& loop_;
    std::vector<std::size_t> path_;
    bool has_choice_ = false;
};

}  // namespace

MemoryUse memory_use_of(const backend::Instructions& instruction_set, const CodePaths& code, std::size_t index) {
    const backend::Operation& operation = code.operation(index);
    const backend::Access access = instruction_set.access_of(code.code()[index].text).value_or(backend::Access());
    const bool adds = operation.kind == Effect::updates && !operation.arguments.empty() &&
                      debugger::literal_in(code, operation.arguments.front(), index) != 0;
    MemoryUse use{adds || operation.kind == Effect::stores || operation.kind == Effect::calls ||
                  operation.kind == Effect::unknown};
    if (operation.kind == Effect::loads || (operation.kind == Effect::updates && !adds))
        use.poll = {WaitingLoop::Kind::polls, index, access};
    if (operation.kind == Effect::tests_phase) use.poll = {WaitingLoop::Kind::tests_phase, index, access};
    return use;
}

std::optional<WaitingLoop> as_waiting_loop(const backend::Instructions& instruction_set, const CodePaths& code,
                                           const CodePaths::Indices& loop, const MemoryUses& calls) {
    const Deciders deciders(code, loop);
    if (deciders.counts) return std::nullopt;
    WaitingLoop found{.reader = *loop.begin()};
    bool makes_progress = false;
    for (const std::size_t index : loop) {
        const MemoryUse use = calls.contains(index) ? calls.at(index) : memory_use_of(instruction_set, code, index);
        const Effect effect = code.operation(index).kind;
        makes_progress = makes_progress || use.makes_progress;
        if (!deciders.instructions.contains(index)) continue;
        if (use.makes_progress || effect == Effect::reads_clock || (effect == Effect::calls && !use.poll))
            return std::nullopt;
        // An earlier load may only fetch the pointer.
        if (use.poll && found.kind != WaitingLoop::Kind::tests_phase) found = *use.poll;
    }
    // The loop may write what it reads, as with a counter in memory. That cannot be so for a barrier.
    if (makes_progress && found.kind != WaitingLoop::Kind::tests_phase) return std::nullopt;

    const auto is_steady = [&](const std::string& name, std::size_t reader) {
        return !code.is_written_in(name, loop) &&
               (loop.contains(reader) || !code.is_written_in(name, code.between({reader}, found.reader, false)));
    };
    found.access.address =
        debugger::from_present_registers(code, found.access.address, found.reader, is_steady).value_or("");
    return found;
}

}  // namespace gpudap::gpu
