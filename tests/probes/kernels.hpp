// The kernels of fixtures/probes, as nvcc compiles them and as the interpreter runs them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backend/cuda/probes/code/build_tools.hpp"
#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/log_records.hpp"
#include "backend/cuda/probes/probed_ptx.hpp"
#include "probes/ptx_interpreter.hpp"

namespace gpudap::test {

namespace probes = backend::probes;
using backend::ProbeRequest;
using probes::bytes_of;

enum class Nvcc : std::uint8_t { cuda_13, cuda_12 };

/// This is one way to build a kernel with lines.
struct KernelBuild {
    int architecture = 90;
    std::string option = "-O3";
    Nvcc nvcc = Nvcc::cuda_13;
    /// Without the PTX beside it, a cubin lacks the lines of the instructions that became no code.
    bool has_ptx = true;

    std::vector<std::string> options() const {
        return {option, "-lineinfo", has_ptx ? "-fatbin" : "-cubin", "-arch=sm_" + std::to_string(architecture)};
    }
    std::string describe() const;
};
inline const KernelBuild build_of_cuda_12{.nvcc = Nvcc::cuda_12};
inline const KernelBuild build_without_ptx{.has_ptx = false};

std::string compile(const std::string& path, const std::vector<std::string>& options, Nvcc nvcc = Nvcc::cuda_13);
/// The name is that of a file in fixtures/probes. Each is compiled once for the same options.
const std::string& compiled(const std::string& name, const std::vector<std::string>& options,
                            Nvcc nvcc = Nvcc::cuda_13);
inline const std::string& ptx_of(const std::string& name) {
    return compiled(name, {"-G", "-ptx", "-arch=sm_90"});
}
inline const std::string& cubin_of(const std::string& name) {
    return compiled(name, {"-G", "-cubin", "-arch=sm_90"});
}

probes::BuildTools build_tools();
inline std::string assembled(const std::string& ptx, const std::string& target = "sm_90") {
    return build_tools().assemble(ptx, {target});
}

/// This lists each instruction of one kernel, with no addresses or encodings.
std::vector<std::string> machine_code_of(const std::string& image, const std::string& kernel);

/// These ask for a probe on a marked line of searches.cu.
ProbeRequest condition_at(const std::string& mark_name, const std::string& condition);
ProbeRequest logpoint_at(const std::string& mark_name, const std::string& condition,
                         const std::vector<std::string>& logged);

/// Each request gets its place in the list as its id, from 1.
std::vector<ProbeRequest> numbered(std::vector<ProbeRequest> requests);
probes::ProbedPtx with_probes(const std::string& ptx, const std::vector<ProbeRequest>& requests);

/// This is a module with probes in the interpreter. It plays the helper, and a debugger that halts at every gate.
class ProbedRun {
public:
    /// A request that is refused fails the test.
    ProbedRun(const std::string& ptx, const std::vector<ProbeRequest>& requests);

    const std::vector<probes::Probe>& probes() const { return probed_.probes; }
    const std::string& text() const { return probed_.text; }
    PtxInterpreter& gpu() { return gpu_; }

    /// This gives the address of a new allocation, which probes may read.
    template <typename Element>
    std::uint64_t upload(const std::vector<Element>& elements) {
        const std::string bytes(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element));
        const std::uint64_t address = gpu_.memory().allocate(bytes);
        set_readable(address, bytes.size());
        return address;
    }
    /// A size of 0 takes the range off the probes' table.
    void set_readable(std::uint64_t start, std::uint64_t size);

    const std::vector<PtxInterpreter::Arrival>& at_gate(std::size_t probe = 0) {
        return gpu_.watch(probes().at(probe).gate);
    }
    std::vector<probes::LogRecord> log(std::size_t probe = 0);
    /// These give what the GPU has counted for the probe's request.
    std::uint64_t matches_at_gate(std::size_t probe = 0);
    std::uint64_t lines_left_out(std::size_t probe = 0);

    probes::ModuleState& state() {
        return *reinterpret_cast<probes::ModuleState*>(gpu_.variable(probes::ModuleState::symbol).data());
    }
    /// The debugger misses so many arrivals at a gate.
    int halts_to_miss = 0;

private:
    probes::GpuVisibleMemory& host();

    std::uint64_t host_address_ = 0;
    probes::ProbedPtx probed_;
    PtxInterpreter gpu_;
    std::map<std::uint64_t, std::uint64_t> readable_;
};

/// The result is exact for every type, and any NaN equals any other.
std::string exact_text(const expr::Value& value);

}  // namespace gpudap::test
