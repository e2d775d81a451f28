// These are the words for where an alarm's operation is.
#pragma once

#include <optional>
#include <string>

#include "backend/interfaces/toolchain.hpp"
#include "backend/monitor_messages.hpp"

namespace gpudap::gpu {

/// This gives text such as "at nan.cu:16, in block (0,0,0) thread (5,0,0)". With no line, it names the kernel.
std::string describe_place(const backend::Alarm& alarm, const std::optional<mi::SourceLine>& line,
                           const std::string& kernel);
/// These sentences say what is unsure about the alarm's line, and which build would tell. They are empty if all is
/// sure.
std::string explain_doubt(const backend::Alarm& alarm, const backend::Toolchain& toolchain);

}  // namespace gpudap::gpu
