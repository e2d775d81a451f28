// AMD's ROCm and HIP, which rocgdb debugs.
#pragma once

#include "backend/vendor.hpp"

namespace gpudap::backend {

const Vendor& rocm_vendor();
Backend make_rocm_backend(bool catches_api_errors);

}  // namespace gpudap::backend
