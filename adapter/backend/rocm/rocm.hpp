// AMD's ROCm and HIP are debugged with rocgdb.
#pragma once

#include "backend/vendor.hpp"

namespace gpudap::backend {

const Vendor& rocm_vendor();

}  // namespace gpudap::backend
