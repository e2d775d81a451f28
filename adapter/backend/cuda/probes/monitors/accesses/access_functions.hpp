// A monitor of the memory calls these functions on the GPU, to compare an access with the watches.
#pragma once

#include <string>
#include <string_view>

#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/monitors/alarm_functions.hpp"

namespace gpudap::backend::probes {

/// It takes the monitor's number, `monitoring` bits for the access, its generic address, its size, and the mask of a
/// multicast or 0. It gives the address of the warp's `AlarmRecord`, or 0 if there is no alarm.
inline constexpr std::string_view judge_access_function = "gpu_dap_judge_access";

/// This writes the code that does so for a read which leaves the memory as it is, and so shows its data. An address of
/// 0 is no read.
std::string judge_read(PtxWriter& writer, const std::string& monitor, const std::string& address,
                       const std::string& size);
/// This writes the code for the predicate that any watch is on shared memory.
std::string is_shared_memory_watched(PtxWriter& writer);
/// This writes the code for the address of this thread's own part of a record.
std::string lane_in(PtxWriter& writer, const std::string& record);

/// It does the same for the part of a tensor that a copy takes. After the number and the bits, it takes the address of
/// the tensor map or 0, the `BulkCopy::Mode` and five coordinates.
inline constexpr std::string_view judge_box_function = "gpu_dap_judge_box";
/// It takes the map and the mode, and gives the size of such a copy in shared memory.
inline constexpr std::string_view box_size_function = "gpu_dap_box_size";

/// This defines those that the module may need.
std::string access_functions(const PtxModule& module);

}  // namespace gpudap::backend::probes
