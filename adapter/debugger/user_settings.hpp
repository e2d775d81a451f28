// Some reads need the debugger set otherwise than the user has it, so settings are changed for one batch and put back.
// A few settings would spoil every stop or condition. Those are held at our values, except while a command of the
// user's runs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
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

    /// These ask for the held settings, and then give them our values. They must at once follow a command of the user's
    /// that may have set something.
    std::vector<link::Request> requests_to_hold() const;
    /// The replies begin with those to `requests_to_hold`.
    void note_held(std::span<const link::Reply> replies);

private:
    struct Held {
        std::string_view name;
        std::string_view ours;
        std::string users{ours};
    };

    link::Channel& channel_;
    /// These are the debugger's defaults, which also serve where it does not say.
    std::string output_radix_ = "10";
    std::string scheduler_locking_ = "replay";
    std::string may_call_functions_ = "on";
    std::string frame_arguments_ = "scalars";
    std::array<Held, 4> held_{
        {{"print address", "on"}, {"print array-indexes", "off"}, {"startup-with-shell", "on"}, {"input-radix", "10"}}};
    bool are_known_ = false;
    std::uint64_t times_forgotten_ = 0;
};

}  // namespace gpudap::debugger
