#pragma once

#include <string>
#include <utility>

#include "base/descriptor.hpp"

namespace gpudap::session {

/// A hold keeps a process from loading its GPU driver until a debugger is ready. It is a connection, so it ends with
/// whoever has it, however they end.
class Hold {
public:
    explicit Hold(Descriptor connection) : connection_(std::move(connection)) {}

    /// This takes over the hold that another adapter has on the process. The result holds nothing if that has ended.
    static Hold claim(const std::string& job, int process);

    /// After this, the debuggers that `adapter` starts may attach, even where only a process's ancestors could.
    void let_in(int adapter) const;
    void release() { connection_.close(); }

private:
    Descriptor connection_;
};

}  // namespace gpudap::session
