#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpudap::backend::probes {

struct Assembly {
    /// The target is spelled as in "sm_90".
    std::string target;
    /// The cubin is an object, which must still be linked.
    bool is_relocatable = false;
    /// This holds for every function that has no limit of its own.
    std::optional<int> most_registers;
    /// The code is optimised, with lines but no variables.
    bool is_optimised = false;
    /// In optimised code, a product and a sum may become one instruction.
    bool may_fuse = true;
};

/// These are the paths of the toolkit's programs, which are run as nvcc runs them. Each call blocks, and gives a
/// cubin. A failure is refused with the program's own words.
struct BuildTools {
    std::string assemble(std::string_view ptx, const Assembly& assembly) const;
    std::string link(std::span<const std::string_view> objects, const Assembly& assembly) const;
    bool takes_ptx_version(double version) const;

    std::string ptxas;
    std::string nvlink;
};

}  // namespace gpudap::backend::probes
