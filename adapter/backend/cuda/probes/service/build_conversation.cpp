#include "backend/cuda/probes/service/build_conversation.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/service/helper_socket.hpp"
#include "backend/cuda/probes/service/triton_cache.hpp"
#include "mi/parser.hpp"
#include "os/mapped_code.hpp"

namespace gpudap::backend::probes {
namespace {

using helper::VariableKind;
using Variables = std::vector<std::pair<VariableKind, std::string>>;

/// Reading a module's debug information takes long, and most modules do not even mention the file or the function.
bool may_hold(std::string_view code, const ProbeRequest& request) {
    if (request.monitoring != 0) return true;
    const auto* const line = std::get_if<mi::SourceLine>(&request.place);
    std::string_view name = line != nullptr ? line->file : std::get<std::string>(request.place);
    if (line == nullptr) name = name.substr(0, name.find_first_of("<("));
    return code.find(name.substr(name.find_last_of(line != nullptr ? "/" : ":") + 1)) != std::string_view::npos;
}

Variables variables_of(ModuleCode code) {
    Variables variables;
    if (code.is_cubin) {
        const Cubin cubin(std::move(code.bytes));
        for (const std::string_view name : cubin.global_variables()) variables.emplace_back(VariableKind::global, name);
        for (const std::string_view name : cubin.constant_variables())
            variables.emplace_back(VariableKind::constant, name);
        return variables;
    }
    const PtxModule module(std::move(code.bytes));
    for (const auto& [name, symbol] : module.symbols) {
        if (symbol.function || symbol.size == 0 || is_compilers_variable(name)) continue;
        if (symbol.space == "global") variables.emplace_back(VariableKind::global, name);
        if (symbol.space == "const") variables.emplace_back(VariableKind::constant, name);
    }
    return variables;
}

std::string spell_report(const ProbedModule& module) {
    std::vector<std::string> probes;
    for (const Probe& probe : module.probes) {
        std::vector<std::string> types;
        types.reserve(probe.logged_types.size());
        for (const expr::Type type : probe.logged_types) types.push_back(spell_number(static_cast<unsigned>(type)));
        probes.push_back(spell_tuple({{"request", spell_number(probe.request)},
                                      {"site", spell_number(probe.site)},
                                      {"function", mi::quote(probe.function)},
                                      {"breakpoint", spell_number(probe.breakpoint_address)},
                                      {"start", spell_number(probe.start)},
                                      {"gate", spell_number(probe.gate)},
                                      {"end", spell_number(probe.end)},
                                      {probe.writes_log ? "types" : "stops", spell_list(types)}}));
    }
    std::vector<std::string> refused;
    refused.reserve(module.refused.size());
    for (const RefusedProbe& each : module.refused)
        refused.push_back(spell_tuple({{"request", spell_number(each.request)}, {"reason", mi::quote(each.reason)}}));
    std::vector<std::string> monitors;
    monitors.reserve(module.monitors.monitors.size());
    for (const Monitor& each : module.monitors.monitors) {
        const mi::SourceLine line = each.line.value_or(mi::SourceLine());
        monitors.push_back(spell_tuple({{"subject", spell_number(static_cast<unsigned>(each.subject))},
                                        {"formula", mi::quote(each.formula)},
                                        {"file", mi::quote(line.file)},
                                        {"line", spell_number(line.line)},
                                        {"form", spell_number(static_cast<unsigned>(each.form))},
                                        {"library", mi::quote(each.library_line)},
                                        {"doubt", spell_doubt(each.doubt)}}));
    }
    return "^done," + spell_fields({{"build", spell_number(module.build)},
                                    {"probes", spell_list(probes)},
                                    {"refused", spell_list(refused)},
                                    {"first-monitor", spell_number(module.monitors.first)},
                                    {"monitors", spell_list(monitors)},
                                    {"warning", mi::quote(module.monitors.warning)}});
}

/// The helper waits for each step, so a failure only leaves the later ones with nothing to do.
class BuildConversation {
public:
    BuildConversation(int connection, std::span<const ProbeRequest> requests)
        : connection_(connection),
          question_(receive_record<helper::BuildQuestion>(connection)),
          requests_(requests.begin(), requests.end()) {
        for (std::size_t count = 0; count <= question_.object_count; ++count)
            images_.push_back(receive_sized(connection));
    }

    ProbedModule build(const BuildTools& tools, std::size_t first_site, pid_t program) {
        const auto architecture = static_cast<int>(question_.architecture);
        Variables variables;
        attempt([&] {
            ModuleCode code = code_for_gpu(images_.front(), architecture);
            std::erase_if(requests_, [&code](const ProbeRequest& each) { return !may_hold(code.bytes, each); });
            if (has_new_request()) variables = variables_of(std::move(code));
        });
        const ProbeOptions options{first_site, question_.latest_request, exchange(variables)};
        attempt([&] {
            if (!has_new_request()) return;
            OriginalModule module{images_.front(), architecture, {images_.begin() + 1, images_.end()}};
            if (std::ranges::any_of(requests_, &ProbeRequest::monitoring))
                module.cached_ptx =
                    ptx_in_tritons_cache(module.image, os::mapped_code(fmt::format("/proc/{}", program)));
            result_ = build_probed_module(module, requests_, tools, options);
        });
        if (result_.build == 0) result_.cubin.clear();
        return result_;
    }

private:
    bool has_new_request() const {
        return std::ranges::any_of(requests_,
                                   [this](const ProbeRequest& each) { return each.id > question_.latest_request; });
    }

    template <typename Step>
    void attempt(const Step& step) {
        try {
            step();
        } catch (const std::exception& error) {
            for (const ProbeRequest& request : std::exchange(requests_, {}))
                result_.refused.push_back({request.id, "", error.what()});
        }
    }

    std::optional<VariableAddresses> exchange(const Variables& variables) const {
        std::string list;
        for (const auto& [kind, name] : variables) list += static_cast<char>(kind) + name + '\0';
        send_all(connection_, with_size(list));
        if (question_.wants_twin == 0) return std::nullopt;
        VariableAddresses addresses;
        for (const auto& [kind, name] : variables) {
            const auto address = receive_record<std::uint64_t>(connection_);
            if (kind == VariableKind::global) addresses[name] = address;
        }
        return addresses;
    }

    int connection_;
    helper::BuildQuestion question_;
    std::vector<ProbeRequest> requests_;
    std::vector<std::string> images_;
    ProbedModule result_;
};

}  // namespace

void answer_helper(int connection, pid_t program, std::span<const ProbeRequest> requests, const BuildTools& tools,
                   std::size_t first_site, std::size_t latest_request,
                   const std::function<void(const std::string&)>& report) {
    const ProbedModule module = BuildConversation(connection, requests).build(tools, first_site, program);
    report(spell_report(module));
    const helper::BuildAnswer answer{static_cast<std::uint32_t>(module.build),
                                     static_cast<std::uint32_t>(latest_request), module.monitors.kinds,
                                     module.stack_growth};
    send_all(connection, bytes_of(answer) + with_size(module.cubin));
}

ProbedModule read_build_report(const std::string& text) {
    const mi::Record record = mi::parse_line(text);
    const auto* const report = std::get_if<mi::ResultRecord>(&record);
    if (report == nullptr) return {};
    const auto read_type = [](const mi::Value& type) {
        return static_cast<expr::Type>(type.number<int>().value_or(0));
    };
    const auto read_probe = [&read_type](const mi::Value& each) {
        return Probe{number_in(each, "request"),    number_in(each, "site"),  each["function"].text(),
                     number_in(each, "breakpoint"), number_in(each, "start"), number_in(each, "gate"),
                     number_in(each, "end"),        each.has("types"),        mi::read_each(each["types"], read_type)};
    };
    const auto read_refusal = [](const mi::Value& each) {
        return RefusedProbe{number_in(each, "request"), "", each["reason"].text()};
    };
    const auto read_monitor = [](const mi::Value& each) {
        Monitor monitor{static_cast<Monitor::Subject>(number_in(each, "subject")),
                        each["formula"].text(),
                        std::nullopt,
                        static_cast<Monitor::Form>(number_in(each, "form")),
                        each["library"].text(),
                        read_doubt(each["doubt"])};
        if (const auto line = static_cast<int>(number_in(each, "line"))) monitor.line = {each["file"].text(), line};
        return monitor;
    };
    const mi::Value& results = report->results;
    return {.build = number_in(results, "build"),
            .probes = mi::read_each(results["probes"], read_probe),
            .refused = mi::read_each(results["refused"], read_refusal),
            .monitors = {.first = static_cast<std::uint32_t>(number_in(results, "first-monitor")),
                         .monitors = mi::read_each(results["monitors"], read_monitor),
                         .warning = results["warning"].text()}};
}

}  // namespace gpudap::backend::probes
