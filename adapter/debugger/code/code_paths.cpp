#include "debugger/code/code_paths.hpp"

#include <algorithm>
#include <utility>

namespace gpudap::debugger {
namespace {

/// The walk enters only the instructions that are `open`.
std::vector<bool> reached_from(std::vector<std::size_t> pending, const std::vector<std::vector<std::size_t>>& edges,
                               const std::vector<bool>& open) {
    std::vector<bool> reached(edges.size());
    while (!pending.empty()) {
        const std::size_t next = pending.back();
        pending.pop_back();
        if (next >= edges.size() || !open[next] || reached[next]) continue;
        reached[next] = true;
        pending.insert(pending.end(), edges[next].begin(), edges[next].end());
    }
    return reached;
}

CodePaths::Indices in_both(const std::vector<bool>& one, const std::vector<bool>& other) {
    CodePaths::Indices found;
    for (std::size_t index = 0; index < one.size(); ++index) {
        if (one[index] && other[index]) found.insert(found.end(), index);
    }
    return found;
}

}  // namespace

CodePaths::CodePaths(std::vector<mi::Instruction> code, const backend::Instructions& instruction_set)
    : code_(std::move(code)), successors_(code_.size()), predecessors_(code_.size()) {
    using Kind = backend::Flow::Kind;
    const auto link = [this](std::size_t from, std::size_t to) {
        successors_[from].push_back(to);
        predecessors_[to].push_back(from);
    };
    for (std::size_t index = 0; index < code_.size(); ++index) {
        operations_.push_back(instruction_set.operation_of(code_[index].text));
        const backend::Flow flow = instruction_set.flow_of(code_[index].text);
        const bool may_go_on = flow.kind == Kind::onwards || flow.kind == Kind::barrier || flow.is_conditional;
        if (may_go_on && index + 1 < code_.size()) link(index, index + 1);
        if (flow.kind != Kind::jump) continue;
        const std::uint64_t first = code_.front().address;
        const std::uint64_t absolute_base = flow.target < first ? first : 0;
        if (!flow.target) {
            for (std::size_t anywhere = 0; anywhere < code_.size(); ++anywhere) link(index, anywhere);
        } else if (const auto target =
                       index_of(*flow.target + (flow.is_relative ? code_[index].address : absolute_base))) {
            link(index, *target);
        }
    }
}

std::optional<std::size_t> CodePaths::index_of(std::uint64_t address) const {
    const auto found = std::ranges::lower_bound(code_, address, {}, &mi::Instruction::address);
    if (found == code_.end() || found->address != address) return std::nullopt;
    return static_cast<std::size_t>(found - code_.begin());
}

CodePaths::Indices CodePaths::between(const std::vector<std::size_t>& starts, std::size_t end,
                                      bool may_pass_end) const {
    std::vector<bool> open(code_.size(), true);
    open.at(end) = may_pass_end;
    return in_both(reached_from(starts, successors_, open), reached_from(predecessors_[end], predecessors_, open));
}

// Without the instructions by which it is entered, a loop falls apart into the loops inside it.
std::vector<CodePaths::Indices> CodePaths::loops_around(std::size_t index) const {
    std::vector<Indices> loops;
    for (std::vector<bool> open(code_.size(), true); open.at(index);) {
        const Indices loop = in_both(reached_from(successors_[index], successors_, open),
                                     reached_from(predecessors_[index], predecessors_, open));
        if (!loop.contains(index)) break;
        loops.insert(loops.begin(), loop);
        open.assign(code_.size(), false);
        for (const std::size_t member : loop)
            open[member] =
                std::ranges::all_of(predecessors_[member], [&loop](std::size_t from) { return loop.contains(from); });
        if (std::cmp_equal(std::ranges::count(open, true), loop.size())) break;
    }
    return loops;
}

CodePaths::Writers CodePaths::writers_of(const std::string& name, std::size_t reader, const Indices* within) const {
    Writers writers;
    Indices seen;
    for (std::vector<std::size_t> pending{reader}; !pending.empty();) {
        const std::size_t later = pending.back();
        pending.pop_back();
        if (later == 0) writers.may_come_from_outside = true;
        for (const std::size_t index : predecessors_[later]) {
            const bool is_outside = within != nullptr && !within->contains(index);
            if (is_outside) writers.may_come_from_outside = true;
            if (is_outside || !seen.insert(index).second) continue;
            const backend::Operation& operation = operations_[index];
            const bool writes = std::ranges::count(operation.outputs, name) > 0;
            if (writes) writers.instructions.insert(index);
            // A write under the reader's own guard has run whenever the reader does.
            if (!writes || (!operation.guard.empty() && operation.guard != operations_[reader].guard))
                pending.push_back(index);
        }
    }
    return writers;
}

bool CodePaths::is_written_in(const std::string& name, const Indices& instructions) const {
    return std::ranges::any_of(
        instructions, [&](std::size_t index) { return std::ranges::count(operations_[index].outputs, name) > 0; });
}

}  // namespace gpudap::debugger
