#include "backend/cuda/probes/code/lines/repeated_calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace gpudap::backend::probes {
namespace {

/// These bound the work in a long kernel.
constexpr std::size_t most_rivals = 512;
constexpr std::size_t most_neighbours = 8;
/// An operand from the same place says more than all the neighbours before.
constexpr std::size_t weight_of_operand = 12;

using Link = LineChain::Link;

bool is_in_call(const LineChain& line, std::size_t call) {
    return std::ranges::count(line.links, call, &Link::call) > 0;
}

class CallerFinder {
public:
    explicit CallerFinder(std::span<InstructionRun> runs) : runs_(runs) {
        std::map<std::string, std::size_t> numbers;
        std::map<std::string_view, std::size_t> makers;
        for (const InstructionRun& run : runs) {
            std::string look;
            for (const Link& link : std::span(run.line.links).first(std::min<std::size_t>(2, run.line.links.size())))
                look += fmt::format("{} {} {} ", link.source.file, link.source.line, link.column);
            const std::size_t index = makers_.size();
            makers_.emplace_back();
            for (const PtxInstruction& each : run.instructions) {
                const InstructionParts parts = split_instruction(each.text);
                if (parts.name() != "mov") look += parts.opcode;
                note_registers(parts, index, makers);
            }
            looks_.push_back(numbers.try_emplace(look, numbers.size()).first->second);
        }
    }

    void find_all() {
        std::map<std::tuple<std::string, int, int, int>, std::vector<std::size_t>> runs_by_call_site;
        std::set<std::size_t> calls;
        for (std::size_t index = 0; index < runs_.size(); ++index) {
            const std::vector<Link>& links = runs_[index].line.links;
            if (links.size() < 2) continue;
            const Link& call = links[1];
            std::vector<std::size_t>& rivals =
                runs_by_call_site[{links[0].function, call.source.file, call.source.line, call.column}];
            if (!calls.insert(call.call).second && !rivals.empty())
                choose_among(std::span(rivals).last(std::min(rivals.size(), most_rivals)), index);
            rivals.push_back(index);
            looks_in_calls_.emplace(call_of(index), looks_[index]);
        }
    }

private:
    void note_registers(const InstructionParts& parts, std::size_t run,
                        std::map<std::string_view, std::size_t>& makers) {
        for (const std::string_view word : parts.read_words()) {
            if (const auto maker = makers.find(word); maker != makers.end() && maker->second != run)
                makers_[run].push_back(maker->second);
        }
        for (const std::string_view word : parts.written_words()) makers[word] = run;
    }

    std::size_t call_of(std::size_t run) const {
        const std::vector<Link>& links = runs_[run].line.links;
        return links.size() > 1 ? links[1].call : 0;
    }

    bool have_same_line(std::size_t one, std::size_t other) const {
        const std::vector<Link>& own = runs_[one].line.links;
        const std::vector<Link>& others = runs_[other].line.links;
        return !own.empty() && !others.empty() && own[0].has_place_of(others[0]) && call_of(one) == call_of(other);
    }

    std::size_t operands_in_common(std::size_t run, std::size_t rival) const {
        std::size_t count = 0;
        for (std::size_t at = 0; at < std::min(makers_[run].size(), makers_[rival].size()); ++at)
            count += have_same_line(makers_[run][at], makers_[rival][at]) ? 1 : 0;
        return count;
    }

    // Those after count double, since a loop's first round follows other code than the rest.
    std::size_t neighbours_in_common(std::size_t run, std::size_t rival) const {
        std::size_t after = 0;
        while (after < most_neighbours && run + after + 1 < runs_.size() &&
               looks_[run + after + 1] == looks_[rival + after + 1])
            ++after;
        std::size_t before = 0;
        while (before < std::min(most_neighbours, rival) && looks_[run - before - 1] == looks_[rival - before - 1])
            ++before;
        return before + (2 * after);
    }

    /// The run is a part of that call which has not come yet, and follows the call's code or takes a value from it.
    bool continues(std::size_t run, std::size_t call) const {
        const auto is_inside = [&](std::size_t each) { return is_in_call(runs_[each].line, call); };
        return !ended_calls_.contains(call) && !looks_in_calls_.contains({call, looks_[run]}) &&
               (is_inside(run - 1) || std::ranges::any_of(makers_[run], is_inside));
    }

    bool would_repeat_previous(std::size_t run, std::size_t call) const {
        return runs_[run].has_changed_line && call_of(run - 1) == call &&
               runs_[run - 1].line.links[0].has_place_of(runs_[run].line.links[0]);
    }

    void choose_among(std::span<const std::size_t> rivals, std::size_t run) {
        LineChain& line = runs_[run].line;
        const std::size_t last_call = call_of(run);
        const bool goes_on = continues(run, last_call);
        const auto likeness = [&](std::size_t rival) {
            const std::size_t call = call_of(rival);
            return std::tuple(
                !would_repeat_previous(run, call), call == last_call && goes_on, looks_[rival] == looks_[run],
                (weight_of_operand * operands_in_common(run, rival)) + neighbours_in_common(run, rival), rival);
        };
        const std::size_t best = std::ranges::max(rivals, {}, likeness);
        const LineChain& chosen = runs_[best].line;
        const std::size_t known = std::max(chosen.sure_links, LineChain::links_in_one_directive);
        std::size_t sure_links = line.is_sure() ? known : std::min(line.sure_links, known);
        if (call_of(best) != last_call || !goes_on) {
            ended_calls_.insert(last_call);
            for (const std::size_t rival : rivals) {
                const auto callers = std::span(chosen.links).subspan(1);
                const auto others = std::span(runs_[rival].line.links).subspan(1);
                const auto differing = std::ranges::mismatch(callers, others, {}, &Link::source, &Link::source).in1;
                sure_links = std::min(sure_links, 1 + static_cast<std::size_t>(differing - callers.begin()));
            }
        }
        line.links.resize(1);
        line.links.insert(line.links.end(), chosen.links.begin() + 1, chosen.links.end());
        line.sure_links = sure_links;
    }

    std::span<InstructionRun> runs_;
    /// Runs have the same look if they have the same `.loc` and the same opcodes, apart from moves.
    std::vector<std::size_t> looks_;
    /// Each run has the runs that have made its operands.
    std::vector<std::vector<std::size_t>> makers_;
    std::set<std::pair<std::size_t, std::size_t>> looks_in_calls_;
    /// A repeat has come since each of these calls was spelled.
    std::set<std::size_t> ended_calls_;
};

}  // namespace

std::vector<LineChain> lines_with_callers(std::vector<InstructionRun> runs) {
    CallerFinder(runs).find_all();
    std::vector<LineChain> lines;
    for (const InstructionRun& run : runs) lines.insert(lines.end(), run.instructions.size(), run.line);
    return lines;
}

}  // namespace gpudap::backend::probes
