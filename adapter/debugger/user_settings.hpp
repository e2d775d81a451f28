// Some reads need the debugger set otherwise than the user has it, so settings are changed for one batch and put back.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "debugger/context.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

class UserSettings {
public:
    explicit UserSettings(link::Channel& channel) : channel_(channel) {}

    /// This asks the debugger, unless the settings are known.
    Task<> learn();
    /// This must be called before sending a command of the user's.
    void forget();

    struct Changes {
        std::vector<link::Request> before;
        std::vector<link::Request> after;
    };
    Changes changes_for(const Context& context) const;

private:
    link::Channel& channel_;
    /// These are the debugger's defaults, which also serve where it does not say.
    std::string output_radix_ = "10";
    std::string input_radix_ = "10";
    std::string may_call_functions_ = "on";
    std::string frame_arguments_ = "scalars";
    bool are_known_ = false;
    std::uint64_t times_forgotten_ = 0;
};

}  // namespace gpudap::debugger
