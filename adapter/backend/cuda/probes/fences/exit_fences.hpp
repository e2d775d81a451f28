// Under a debugger, and with dumps turned on, a GPU drops the fault of a store if the warp has exited by the time that
// the address is found to be bad. The program gets no error either. nvcc -G makes each warp wait for its errors before
// it exits. An *exit fence* does the same for optimised code, in which a store is most often the last instruction.
#pragma once

#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// No instruction of the program's moves, and the result is the same cubin if it needs no fence or can take none.
std::string cubin_with_exit_fences(std::string cubin);

/// This gives an image to load in place of the program's on a GPU of this architecture, or nothing if that is to stay.
/// One that cannot be read is refused.
std::string image_with_exit_fences(std::string_view image, int architecture);

}  // namespace gpudap::backend::probes
