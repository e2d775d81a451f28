#include "debugger/probes/probe_queries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/probe_messages.hpp"
#include "base/error.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {

std::uint64_t address_behind(const std::vector<PlacedProbe>& probes, std::uint64_t address) {
    for (const PlacedProbe& probe : probes) {
        if (probe.start <= address && address < probe.end) address = probe.end;
    }
    return address;
}

void ProbeQueries::on_record(const mi::AsyncRecord& record) {
    if (record.name == "probes-built") has_built_probes_ = true;
    if (record.name != "probes-ready") return;
    can_ask_ = true;
    has_helper_ = record.results.has("helper");
    why_no_helper_ = record.results["without-helper"].text();
}

Task<std::vector<PlacedProbe>> ProbeQueries::probes_near(std::uint64_t address) {
    std::vector<PlacedProbe> found;
    if (!has_built_probes_) co_return found;
    if (const auto known = probes_.find(address); known != probes_.end()) co_return known->second;
    std::vector<Symbols::CodeSymbol> symbols;
    try {
        std::vector<std::uint64_t> addresses{address};
        symbols = co_await symbols_.symbols_at(std::move(addresses));
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
        co_return found;
    }
    const Symbols::CodeSymbol& symbol = symbols.front();
    const mi::Command question =
        backend::probe_command("locate", {{"file", mi::quote(symbol.file)}, {"section", mi::quote(symbol.section)}});
    const link::Reply reply = co_await channel_.send(question, link::Effect::control);
    for (const mi::Field& each : reply.record.results["probes"].fields()) {
        const auto place = [&](std::string_view name) {
            return address - symbol.offset + backend::number_in(each.value, name);
        };
        found.push_back({backend::number_in(each.value, "site"), backend::number_in(each.value, "request"),
                         place("breakpoint"), place("start"), place("gate"), place("end")});
    }
    co_return probes_[address] = found;
}

Task<std::uint64_t> ProbeQueries::shown_address(std::uint64_t address) {
    const std::vector<PlacedProbe> probes = co_await probes_near(address);
    co_return address_behind(probes, address);
}

Task<std::map<std::string, std::string>> ProbeQueries::prove(std::uint64_t address, std::vector<std::string> variables,
                                                             GpuThread viewer) {
    std::map<std::string, std::string> formulas;
    if (!can_ask_ || variables.empty()) co_return formulas;
    std::vector<std::uint64_t> addresses{address};
    const std::vector<Symbols::CodeSymbol> symbols = co_await symbols_.symbols_at(std::move(addresses));
    std::ranges::transform(variables, variables.begin(), mi::quote);
    const mi::Command question = backend::probe_command("prove", {{"file", mi::quote(symbols[0].file)},
                                                                  {"section", mi::quote(symbols[0].section)},
                                                                  {"offset", backend::spell_number(symbols[0].offset)},
                                                                  {"names", backend::spell_list(variables)}});
    if (!proofs_.contains(question.text())) {
        const link::Reply reply = co_await channel_.send_quietly(question);
        proofs_[question.text()] = reply.record.results;
    }
    const mi::Value proof = proofs_[question.text()];

    const std::span<const mi::Field> arguments = proof["arguments"].fields();
    std::vector<mi::Command> reads;
    for (const mi::Field& argument : arguments) reads.push_back(mi::commands::evaluate(argument.value["read"].view()));
    const Context context{.thread = viewer, .forbids_calls = true};
    std::vector<link::Reply> values;
    if (!reads.empty()) values = co_await selection_.read(context, std::move(reads));
    std::map<std::string, std::string> constants;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (const auto number = values[index].record.results["value"].number<std::uint64_t>())
            constants[arguments[index].value["name"].text()] =
                fmt::format("({}){}ul", arguments[index].value["type"].view(), *number);
    }
    for (const mi::Field& formula : proof["formulas"].fields())
        formulas[formula.value["name"].text()] = expr::with_names_replaced(formula.value["text"].view(), constants);
    co_return formulas;
}

Task<ProbeQueries::Launch> ProbeQueries::running_launch() {
    Launch launch;
    if (!has_helper_) co_return launch;
    const mi::Command question = backend::probe_command("launch");
    const link::Reply reply = co_await channel_.send(question, link::Effect::control);
    if (const std::uint64_t number = backend::number_in(reply.record.results, "number"))
        launch.number = static_cast<std::uint32_t>(number);
    launch.has_helper_started = backend::number_in(reply.record.results, "helper") != 0;
    co_return launch;
}

}  // namespace gpudap::debugger
