#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/task.hpp"
#include "json/field.hpp"
#include "protocol/requests.hpp"

namespace gpudap::dap {

class Adapter;

enum class When : std::uint8_t {
    /// The request runs once all earlier ones have been answered.
    in_turn,
    /// The request runs in turn, and is refused unless the program is stopped.
    at_a_stop,
    /// The request does not wait for earlier ones.
    at_once,
};

struct Route {
    std::string_view command;
    When when = When::in_turn;
    /// This decodes the arguments at once. The task runs the handler and encodes its response.
    std::function<Task<json::Json>(Adapter&, const json::Field& arguments)> prepare;
    /// `initialize` advertises these because of this handler.
    std::vector<std::string_view> capabilities;
    /// A pause that follows such a request must not overtake it.
    bool may_resume = false;
};

/// The result is null for a request that we do not have.
const Route* find_route(std::string_view command);

protocol::Capabilities capabilities();

}  // namespace gpudap::dap
