// NVIDIA's CUDA is debugged with cuda-gdb.
#pragma once

#include "backend/vendor.hpp"

namespace gpudap::backend {

const Vendor& cuda_vendor();
Backend make_cuda_backend();

}  // namespace gpudap::backend
