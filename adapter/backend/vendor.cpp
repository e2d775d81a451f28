#include "backend/vendor.hpp"

#include "mi/commands.hpp"

namespace gpudap::backend {

Task<link::Reply> ask_for_command(link::Channel& channel, std::string_view operation) {
    return channel.send(mi::commands::has_command(operation), link::Effect::control);
}

bool says_it_has(const mi::Value& results) {
    return results["command"]["exists"].text() == "true";
}

}  // namespace gpudap::backend
