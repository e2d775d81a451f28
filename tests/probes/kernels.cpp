#include "probes/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <tuple>

#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {

std::string KernelBuild::describe() const {
    return fmt::format("sm_{} {}{}{}", architecture, nvcc == Nvcc::cuda_12 ? "CUDA 12 " : "", option,
                       has_ptx ? "" : " without PTX");
}

std::string compile(const std::string& path, const std::vector<std::string>& options, Nvcc nvcc) {
    const TemporaryFolder folder;
    std::vector<std::string> command{nvcc == Nvcc::cuda_12 ? need_nvcc_12() : need_cuda_13("nvcc"), "-w",
                                     "--expt-relaxed-constexpr", path};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {"-o", folder / "output"});
    const Outcome outcome = run(command);
    INFO(outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    return read_text(folder / "output");
}

const std::string& compiled(const std::string& name, const std::vector<std::string>& options, Nvcc nvcc) {
    static std::map<std::tuple<std::string, std::vector<std::string>, Nvcc>, std::string> outputs;
    std::string& output = outputs[{name, options, nvcc}];
    if (output.empty()) output = compile(fixture("probes/" + name), options, nvcc);
    return output;
}

std::vector<std::string> machine_code_of(const std::string& image, const std::string& kernel) {
    const TemporaryFolder folder;
    write_text(folder / "image", image);
    const std::string text = run({need_cuda_13("cuobjdump"), "-sass", "-fun", kernel, folder / "image"}).output;
    const std::regex instruction(R"(/\*\w{4}\*/\s+([^;]*[^ ;]) ?;)");
    return {std::sregex_token_iterator(text.begin(), text.end(), instruction, 1), {}};
}

probes::BuildTools build_tools() {
    return {need_cuda_13("ptxas"), need_cuda_13("nvlink")};
}

ProbeRequest condition_at(const std::string& mark_name, const std::string& condition) {
    const std::string source = fixture("probes/searches.cu");
    return {mi::SourceLine{source, mark(source, mark_name)}, condition};
}

ProbeRequest logpoint_at(const std::string& mark_name, const std::string& condition,
                         const std::vector<std::string>& logged) {
    ProbeRequest request = condition_at(mark_name, condition);
    for (const std::string& expression : logged) request.log_message.push_back({expression, true});
    return request;
}

std::vector<ProbeRequest> numbered(std::vector<ProbeRequest> requests) {
    for (std::size_t index = 0; index < requests.size(); ++index) requests[index].id = index + 1;
    return requests;
}

probes::ProbedPtx with_probes(const std::string& ptx, const std::vector<ProbeRequest>& requests) {
    const probes::PtxModule module(ptx);
    return probes::add_probes(probes::DebugInfo(module), numbered(requests));
}

ProbedRun::ProbedRun(const std::string& ptx, const std::vector<ProbeRequest>& requests)
    : probed_(with_probes(ptx, requests)), gpu_(probed_.text) {
    for (const probes::RefusedProbe& each : probed_.refused) {
        const ProbeRequest& request = requests[each.request - 1];
        FAIL_CHECK(fmt::format("'{}{}' is refused because {}", request.condition,
                               request.log_message.empty() ? "" : request.log_message[0].text, each.reason));
    }
    host_address_ = gpu_.memory().allocate(std::string(sizeof(probes::GpuVisibleMemory), '\0'));
    state().host_memory = host_address_;
    state().stack_end = PtxInterpreter::stack_size;
    state().lines_left.fill(backend::most_lines_per_launch);
    for (const probes::Probe& probe : probes()) gpu_.watch(probe.gate);
    host().gate_halts.fill(1);
    gpu_.on_arrival = [this] {
        if (halts_to_miss-- <= 0) host().gate_halts.fill(host().gate_halts[0] + 1);
    };
}

probes::GpuVisibleMemory& ProbedRun::host() {
    return *reinterpret_cast<probes::GpuVisibleMemory*>(gpu_.memory().allocation(host_address_).data());
}

void ProbedRun::set_readable(std::uint64_t start, std::uint64_t size) {
    readable_[start] = size;
    if (size == 0) readable_.erase(start);
    probes::ModuleState::Table& table = state().readable = {};
    for (const auto& [each_start, each_size] : readable_) {
        const std::uint64_t check = (each_start * probes::ModuleState::ReadableRange::check_factor) + each_size;
        table.ranges.at(table.count++) = {each_start, each_size, check};
    }
}

std::vector<probes::LogRecord> ProbedRun::log(std::size_t probe) {
    std::vector<probes::LogRecord> records;
    for (const backend::helper::LoggedThread& logged : std::span(host().log).first(host().log_count)) {
        if (logged.origin[0] != probes().at(probe).site) continue;
        const std::optional<probes::LogRecord> record = probes::read_log_record(logged, probes()[probe].logged_types);
        REQUIRE(record);
        records.push_back(record.value_or(probes::LogRecord()));
    }
    return records;
}

std::uint64_t ProbedRun::matches_at_gate(std::size_t probe) {
    return host().matches_at_gates.at(probes().at(probe).request);
}

std::uint64_t ProbedRun::lines_left_out(std::size_t probe) {
    std::uint64_t total = 0;
    for (const auto& part : host().lines_left_out) total += part.at(probes().at(probe).request);
    return total;
}

std::string exact_text(const expr::Value& value) {
    if (!expr::is_floating(value.type)) return fmt::format("{}", value.integer);
    return std::isnan(value.real) ? "nan" : fmt::format("{}", value.real);
}

}  // namespace gpudap::test
