// The debugger's numbers have distinct types, so that one is never passed for another.
#pragma once

#include <cstdint>

namespace gpudap::mi {

enum class ThreadId : std::int32_t {};
enum class BreakpointNumber : std::int32_t {};

}  // namespace gpudap::mi
