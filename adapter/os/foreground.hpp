// The warden leads the session of the program's terminal, as a shell would. A program that somebody types to must be in
// that terminal's foreground, to read from it and to get Ctrl-C.
#pragma once

#include <string>

namespace gpudap::os {

/// This puts the caller's process group in the foreground of its controlling terminal, if it has one.
void take_foreground();

/// A shell that carries out these redirections has `gpu-dap foreground` do that for it, and then uses the terminal.
std::string redirections_to_foreground_of(const std::string& terminal);

}  // namespace gpudap::os
