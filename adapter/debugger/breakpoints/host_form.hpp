// A watch can read more than the debugger can by itself. These functions find how much of a condition the debugger can
// still test on the host, where it is the quicker.
#pragma once

#include <string>
#include <string_view>

#include "debugger/breakpoints/condition.hpp"
#include "debugger/selection.hpp"
#include "debugger/values/device/device_memory.hpp"

namespace gpudap::debugger {

/// This says whether the condition calls the program, and changes nothing else.
bool makes_call(std::string_view condition);

/// This tells whether only a frame can show that the debugger reads the condition as a watch would.
bool needs_host_form(std::string_view condition, bool has_device_pointers);

/// The form depends only on names and types, so it holds for every hit at this frame's address.
Task<HostForm> find_host_form(Selection& selection, DeviceMemory& device_memory, Context context,
                              std::string condition);

}  // namespace gpudap::debugger
