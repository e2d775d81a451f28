// Under a debugger, and with dumps turned on, a GPU drops the fault of a store if the warp has exited by the time that
// the address is found to be bad. The program gets no error either. nvcc -G makes each warp wait for its errors before
// it exits. An *exit fence* does the same for optimised code, in which a store is most often the last instruction.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// No instruction of the program's moves, and the result is the same cubin if it needs no fence or can take none.
std::string cubin_with_exit_fences(std::string cubin);
std::string ptx_with_exit_fences(std::string ptx);

/// A fence lies after all of its function's code, and is reached by a branch in the place of the exit. This maps the
/// offset of each instruction of such a detour in a section to that of the branch.
std::map<std::uint64_t, std::uint64_t> exits_of_detours(std::string_view text, int architecture);

}  // namespace gpudap::backend::probes
