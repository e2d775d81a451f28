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

/// This sets the probe's gate and end, counted from its own first instruction, and gives its text. Every branch depends
/// on a vote, and so is taken by all the threads that came together.
std::string write_probe(const DebugInfo& debug_info, std::size_t site, const ProbeRequest& request,
                        const ProbeOptions& options, Probe& probe) {
    if (is_in_prologue(debug_info.module(), site)) refuse("the whole function is on one line");
    PtxWriter writer(probe.data_symbol);
    ExpressionCompiler compiler(writer, debug_info, site, readable_ranges_symbol(options));
    const std::string lanes = writer.compute(PtxWriter::Width::bits32, "activemask.b32", {});
    const std::string is_met = compiler.compile_condition(request.condition.empty() ? "true" : request.condition);
    std::vector<Number> values;
    for (const std::string& text : request.logged_expressions) {
        values.push_back(writer.only_if(is_met, [&] { return compiler.compile_number(text); }));
        probe.logged_types.push_back(values.back().type);
    }

    // A logpoint that can have no doubt still gets a gate, behind a test that the assembler cannot see through.
    const std::string doubt =
        writer.doubt().empty() && request.is_logpoint ? writer.test("setp.eq.u32", {lanes, "0"}) : writer.doubt();
    const std::string needs_gate =
        writer.test("vote.sync.any.pred", {request.is_logpoint ? doubt : writer.either(is_met, doubt), lanes});
    const std::string end = writer.new_label();
    if (request.is_logpoint) {
        const std::string is_logged = writer.both(is_met, writer.negated(needs_gate));
        write_log_record(writer, probe.data_symbol, options.log_capacity, lanes, is_logged, values);
    }
    const std::string is_counted =
        request.is_logpoint
            ? "0"
            : convert(writer,
                      {expr::Type::boolean, doubt.empty() ? is_met : writer.both(is_met, writer.negated(doubt))},
                      expr::Type::unsigned_long)
                  .held_in;
    writer.write("@!" + needs_gate + " bra.uni", {end});
    probe.gate = writer.instruction_count();
    writer.write("red.global.add.u64", {"[" + probe.data_symbol + "]", is_counted});
    writer.place_label(end);
    probe.end = writer.instruction_count();
    return writer.text();
}

/// The linker merges weak variables, so that the objects of one module share one table.
std::string declare_words(const std::string& symbol, std::size_t bytes) {
    return fmt::format("\n.weak .global .align 8 .b8 {}[{}];", symbol, bytes);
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
    Insertions insertions{
        {module.declarations_offset, declare_words(readable_ranges_symbol(options), 8 + (16 * most_readable_ranges))}};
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
            insertions.emplace(module.instructions[site].insertion_offset,
                               write_probe(debug_info, site, request, options, probe));
        } catch (const Error& error) {
            result.refused.push_back({index, probe.function, error.what()});
            continue;
        }
        const std::size_t size = request.is_logpoint ? log_size(options.log_capacity, probe.logged_types.size()) : 8;
        insertions.emplace(module.declarations_offset, declare_words(probe.data_symbol, size));
        added += probe.end;
        probe.gate += probe.start;
        probe.end += probe.start;
        result.probes.push_back(std::move(probe));
    }
    result.text = with_insertions(module.text, insertions);
    return result;
}

}  // namespace gpudap::backend::probes
