#include "probes/kernels.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {

const std::string& compiled(const std::string& name, const std::vector<std::string>& options) {
    static std::map<std::vector<std::string>, std::string> outputs;
    std::vector<std::string> command{need_cuda_13("nvcc"), "-w", "--expt-relaxed-constexpr", fixture("probes/" + name)};
    command.insert(command.end(), options.begin(), options.end());
    std::string& output = outputs[command];
    if (!output.empty()) return output;
    const TemporaryFolder folder;
    command.insert(command.end(), {"-o", folder / "output"});
    const Outcome outcome = run(command);
    INFO(outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    return output = read_text(folder / "output");
}

probes::BuildTools build_tools() {
    return {need_cuda_13("ptxas"), need_cuda_13("nvlink")};
}

probes::ProbeRequest condition_at(const std::string& mark_name, const std::string& condition) {
    const std::string source = fixture("probes/searches.cu");
    return {mi::SourceLine{source, mark(source, mark_name)}, condition};
}

probes::ProbeRequest logpoint_at(const std::string& mark_name, const std::string& condition,
                                 const std::vector<std::string>& logged) {
    return {condition_at(mark_name, "").place, condition, true, logged};
}

probes::ProbedPtx with_probes(const std::string& ptx, std::span<const probes::ProbeRequest> requests,
                              const probes::ProbeOptions& options) {
    const probes::PtxModule module(ptx);
    return probes::add_probes(probes::DebugInfo(module), requests, options);
}

ProbedRun::ProbedRun(const std::string& ptx, const std::vector<probes::ProbeRequest>& requests,
                     const probes::ProbeOptions& options)
    : options_(options), probed_(with_probes(ptx, requests, options)), gpu_(probed_.text) {
    for (const probes::RefusedProbe& each : probed_.refused) {
        const probes::ProbeRequest& request = requests[each.request];
        FAIL_CHECK(fmt::format("'{}{}' is refused because {}", request.condition,
                               fmt::join(request.logged_expressions, ", "), each.reason));
    }
    for (const probes::Probe& probe : probes()) gpu_.watch(probe.gate);
}

void ProbedRun::set_readable(std::uint64_t start, std::uint64_t size) {
    readable_[start] = size;
    if (size == 0) readable_.erase(start);
    std::string words = bytes_of(std::uint64_t{readable_.size()});
    for (const auto& [each_start, each_size] : readable_) words += bytes_of(each_start) + bytes_of(each_size);
    std::string& table = gpu_.variable(probes::readable_ranges_symbol(options_));
    words.resize(table.size());
    table = words;
}

probes::Log ProbedRun::log(std::size_t probe) {
    return probes::read_log(gpu_.variable(probes().at(probe).data_symbol), probes().at(probe).logged_types);
}

std::string exact_text(const expr::Value& value) {
    if (!expr::is_floating(value.type)) return fmt::format("{}", value.integer);
    return std::isnan(value.real) ? "nan" : fmt::format("{}", value.real);
}

}  // namespace gpudap::test
