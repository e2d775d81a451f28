#include "backend/cuda/probes/probed_ptx.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "backend/cuda/probes/breakpoint_sites.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/compiler/expression_compiler.hpp"
#include "backend/cuda/probes/log_records.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

/// This writes the code of one probe. Every branch depends on a vote, and so is taken by all the threads that came
/// together.
class ProbeWriter {
public:
    ProbeWriter(const DebugInfo& debug_info, std::size_t site, const ProbeOptions& options, Probe& probe)
        : options_(options),
          probe_(probe),
          writer_(probe.data_symbol),
          compiler_(writer_, debug_info, site, readable_ranges_symbol(options)),
          lanes_(writer_.compute(PtxWriter::Width::bits32, "activemask.b32", {})) {}

    /// This also sets the probe's gate and end, counted from its own first instruction.
    std::string write(const ProbeRequest& request) {
        const std::string is_met = compiler_.compile_condition(request.condition.empty() ? "true" : request.condition);
        if (request.is_logpoint) {
            write_logpoint(is_met, request.logged_expressions);
        } else {
            write_stop(is_met);
        }
        return writer_.text();
    }

private:
    std::string any_lane(const std::string& predicate) {
        return writer_.test("vote.sync.any.pred", {predicate, lanes_});
    }

    void write_stop(const std::string& is_met) {
        const std::string& doubt = writer_.doubt();
        const Number is_match{expr::Type::boolean,
                              doubt.empty() ? is_met : writer_.both(is_met, writer_.negated(doubt))};
        const Number count = convert(writer_, is_match, expr::Type::unsigned_long);
        write_gate(any_lane(writer_.either(is_met, doubt)), count.held_in);
    }

    void write_logpoint(const std::string& is_met, const std::vector<std::string>& expressions) {
        std::vector<Number> values;
        for (const std::string& text : expressions) {
            values.push_back(writer_.only_if(is_met, [&] { return compiler_.compile_number(text); }));
            probe_.logged_types.push_back(values.back().type);
        }
        // Every probe has a gate. One that is never taken lies behind a test that the assembler cannot see through.
        const std::string needs_gate =
            writer_.doubt().empty() ? writer_.test("setp.eq.u32", {lanes_, "0"}) : any_lane(writer_.doubt());
        const std::string is_logged = writer_.both(is_met, writer_.negated(needs_gate));
        write_log_record(writer_, probe_.data_symbol, options_.log_capacity, lanes_, is_logged, values);
        write_gate(needs_gate, "0");
    }

    void write_gate(const std::string& is_taken, const std::string& count) {
        const std::string end = writer_.new_label();
        writer_.write("@!" + is_taken + " bra.uni", {end});
        probe_.gate = writer_.instruction_count();
        writer_.write("red.global.add.u64", {"[" + probe_.data_symbol + "]", count});
        writer_.place_label(end);
        probe_.end = writer_.instruction_count();
    }

    const ProbeOptions& options_;
    Probe& probe_;
    PtxWriter writer_;
    ExpressionCompiler compiler_;
    std::string lanes_;
};

std::string declaration_of(std::string_view linkage, const std::string& symbol, std::size_t bytes) {
    return fmt::format("\n{} .global .align 8 .b8 {}[{}];", linkage, symbol, bytes);
}

}  // namespace

ProbedPtx add_probes(const DebugInfo& debug_info, std::span<const ProbeRequest> requests, const ProbeOptions& options,
                     std::size_t first_number) {
    const PtxModule& module = debug_info.module();
    std::multimap<std::size_t, std::size_t> sites;
    for (std::size_t index = 0; index < requests.size(); ++index) {
        for (const std::size_t site : breakpoint_sites(debug_info, requests[index].place)) sites.emplace(site, index);
    }

    ProbedPtx result;
    // The linker merges weak variables, so the objects of one module share one table.
    Insertions insertions{{module.declarations_offset,
                           declaration_of(".weak", readable_ranges_symbol(options), 8 + (16 * most_readable_ranges))}};
    std::size_t added = 0;
    std::map<std::size_t, std::size_t> added_before_site;
    for (const auto& [site, index] : sites) {
        const ProbeRequest& request = requests[index];
        Probe probe{.request = index,
                    .function = std::string(module.functions.at(module.function_at(site)).name),
                    .breakpoint_address = site + added_before_site.try_emplace(site, added).first->second,
                    .start = site + added,
                    .data_symbol = fmt::format("{}_probe{}", options.prefix, first_number + result.probes.size())};
        try {
            if (is_in_prologue(module, site)) refuse("the whole function is on one line");
            insertions.emplace(module.instructions[site].insertion_offset,
                               ProbeWriter(debug_info, site, options, probe).write(request));
        } catch (const Error& error) {
            result.refused.push_back({index, probe.function, error.what()});
            continue;
        }
        const std::size_t size = request.is_logpoint ? log_size(options.log_capacity, probe.logged_types.size()) : 8;
        insertions.emplace(module.declarations_offset, declaration_of(".visible", probe.data_symbol, size));
        added += probe.end;
        probe.gate += probe.start;
        probe.end += probe.start;
        result.probes.push_back(std::move(probe));
    }
    result.text = with_insertions(module.text, insertions);
    return result;
}

}  // namespace gpudap::backend::probes
