// Plain gdb sees only the host.
#pragma once

#include "backend/backend.hpp"
#include "backend/checks.hpp"

namespace gpudap::backend {

Backend make_host_backend();
/// Checks gdb, the right to trace, and the program's host code.
Checks check_host(const CheckSubject& subject);

}  // namespace gpudap::backend
