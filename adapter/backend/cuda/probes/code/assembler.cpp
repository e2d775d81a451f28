#include "backend/cuda/probes/code/assembler.hpp"

#include <chrono>
#include <fstream>
#include <optional>

#include "backend/cuda/probes/refusal.hpp"
#include "base/files.hpp"
#include "mi/text.hpp"
#include "os/captured_run.hpp"

namespace gpudap::backend::probes {

std::string assemble(const std::string& ptxas, std::string_view ptx, const std::string& target) {
    const PrivateFolder folder;
    const std::string source = folder / "module.ptx";
    const std::string output = folder / "module.cubin";
    if (!(std::ofstream(source, std::ios::binary) << ptx << std::flush)) refuse("{} cannot be written", source);
    const os::Captured run = os::run_captured(
        {ptxas, "-arch=" + target, "-g", "--dont-merge-basicblocks", "--return-at-end", source, "-o", output}, {},
        std::chrono::minutes(5));
    if (!run.failure.empty())
        refuse("{} {}: {}", ptxas, run.failure, mi::trim(std::string_view(run.text).substr(0, run.text.find('\n'))));
    std::optional<std::string> cubin = read_file(output);
    if (!cubin) refuse("{} wrote no cubin", ptxas);
    return std::move(*cubin);
}

}  // namespace gpudap::backend::probes
