#include "backend/cuda/probes/code/build_tools.hpp"

#include <array>
#include <fstream>
#include <vector>

#include "backend/cuda/probes/code/ptx_version.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "base/files.hpp"
#include "mi/text.hpp"
#include "os/child_process.hpp"

namespace gpudap::backend::probes {
namespace {

/// The tools tell the kind of an input by its extension.
std::string run_tool(std::vector<std::string> command, std::span<const std::string_view> inputs,
                     std::string_view extension) {
    const PrivateFolder folder;
    for (const std::string_view input : inputs) {
        const std::string& path = command.emplace_back(folder / fmt::format("{}.{}", command.size(), extension));
        if (!(std::ofstream(path, std::ios::binary) << input << std::flush)) refuse("{} cannot be written", path);
    }
    command.insert(command.end(), {"-o", folder / "output.cubin"});
    // This runs in a fork of the server, where no event loop can catch signals.
    os::ChildProcess tool(command, {});
    const Descriptor errors = tool.take_errors();
    std::string said;
    std::array<char, 4096> chunk{};
    for (ssize_t size = 0; (size = ::read(errors.get(), chunk.data(), chunk.size())) > 0;)
        said.append(chunk.data(), size);
    if (const int status = tool.end(); status != 0)
        refuse("{} {}: {}", command.front(), os::describe_exit_status(status),
               mi::trim(said.substr(0, said.find('\n'))));
    std::optional<std::string> cubin = read_file(command.back());
    if (!cubin) refuse("{} wrote no cubin", command.front());
    return std::move(*cubin);
}

}  // namespace

std::string BuildTools::assemble(std::string_view ptx, const Assembly& assembly) const {
    std::vector<std::string> command{ptxas, "-arch=" + assembly.target};
    if (assembly.is_optimised) command.emplace_back("--generate-line-info");
    // Only an assembler from CUDA 12.8 on takes such PTX, and only those have threads.
    if (assembly.is_optimised && version_of_ptx(ptx) >= 8.7) command.emplace_back("--split-compile=0");
    if (!assembly.is_optimised) command.insert(command.end(), {"-g", "--dont-merge-basicblocks", "--return-at-end"});
    if (!assembly.may_fuse) command.emplace_back("--fmad=false");
    if (assembly.is_relocatable) command.emplace_back("--compile-only");
    if (assembly.most_registers) command.push_back(fmt::format("--maxrregcount={}", *assembly.most_registers));
    return run_tool(std::move(command), {&ptx, 1}, "ptx");
}

bool BuildTools::takes_ptx_version(double version) const {
    try {
        assemble(fmt::format(".version {:.1f}\n.target sm_80\n.address_size 64\n", version), {"sm_80"});
        return true;
    } catch (const Error&) {
        return false;
    }
}

std::string BuildTools::link(std::span<const std::string_view> objects, const Assembly& assembly) const {
    std::vector<std::string> command{nvlink, "--arch=" + assembly.target};
    if (!assembly.is_optimised) command.emplace_back("-g");
    return run_tool(std::move(command), objects, "cubin");
}

}  // namespace gpudap::backend::probes
