#pragma once

#include <string>

#include "backend/backend.hpp"
#include "debugger/selection.hpp"
#include "debugger/varobjs.hpp"

namespace gpudap::debugger {

/// In a host frame the debugger follows a pointer to device memory into the host's, and reads zeros there with no
/// error. This finds each dereference in an expression that lands in device memory, and makes it read from the device.
class DeviceMemory {
public:
    /// `gpu` is null for plain gdb.
    DeviceMemory(Selection& selection, Varobjs& varobjs, const backend::GpuBackend* gpu)
        : selection_(selection), varobjs_(varobjs), gpu_(gpu) {}

    /// Whether expressions can go wrong in this context at all.
    bool needs_redirect(const Context& context) const { return gpu_ != nullptr && context.on_host(); }
    /// The expression to evaluate in its place; the same text if it touches no device memory.
    Task<std::string> redirect(Context context, std::string expression);

private:
    class Rewrite;

    /// The same for one object, such as `p[3]`.
    Task<std::string> redirect_object(Context context, std::string object);

    Selection& selection_;
    Varobjs& varobjs_;
    const backend::GpuBackend* gpu_;
};

}  // namespace gpudap::debugger
