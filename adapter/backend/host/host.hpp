// Plain gdb, which sees only the host.
#pragma once

#include "backend/backend.hpp"

namespace gpudap::backend {

Backend make_host_backend();

}  // namespace gpudap::backend
