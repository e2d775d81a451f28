#pragma once

#include <string_view>

namespace gpudap::backend {

/// Recognises the prose that a debugger prints about the GPU.
class Messages {
public:
    virtual ~Messages() = default;

    /// Whether this line is running commentary on the GPU, which is harmless or which the editor shows in its own way.
    virtual bool is_commentary(std::string_view line) const = 0;
    /// Whether this line is from the driver's log of failed calls, which libraries fill on purpose.
    virtual bool is_drivers_log(std::string_view /*line*/) const { return false; }
    /// Whether this text says that the debugger cannot debug the GPU with this driver.
    virtual bool means_gpu_is_out_of_reach(std::string_view warning) const = 0;
    /// Says what the user can do, if this warning tells of a GPU fault that the debugger did not halt at.
    virtual std::string_view advice_on_missed_fault(std::string_view /*warning*/) const { return {}; }
};

}  // namespace gpudap::backend
