#include "debugger/probes/gates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/counts.hpp"
#include "debugger/breakpoints/breakpoint_setter.hpp"
#include "expr/lexer.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

bool names_launch(std::string_view expression) {
    const std::vector<expr::Token> tokens = expr::tokenize(expression);
    return std::ranges::count(tokens, backend::launch_variable, &expr::Token::text) > 0;
}

std::string name_of_logpoint(const backend::BreakpointPlace& place) {
    const auto* const line = std::get_if<mi::SourceLine>(&place);
    if (line == nullptr) return "The logpoint in " + std::get<std::string>(place);
    return fmt::format("The logpoint at {}:{}", line->file.substr(line->file.rfind('/') + 1), line->line);
}

}  // namespace

bool needs_launch_number(const Binding& binding) {
    return names_launch(binding.condition.text) ||
           std::ranges::any_of(binding.spec.log_message,
                               [](const LogPiece& piece) { return piece.is_expression && names_launch(piece.text); });
}

void Gates::on_record(const mi::AsyncRecord& record) {
    const mi::Value& results = record.results;
    if (record.name == "probes-built" && std::exchange(halting_function_, results["halt"].text()).empty()) {
        channel_.post({.command = mi::commands::break_at_function(halting_function_, true),
                       .effect = link::Effect::unrecorded,
                       .captures_console = true});
        channel_.post(backend::probe_command("allow-halts"), link::Effect::unrecorded);
    }
    // The user may delete or disable a gate's breakpoint in the console. The next halt arms it again.
    const bool is_taken_away = record.name == "breakpoint-deleted" ||
                               (record.name == "breakpoint-modified" && results["bkpt"]["enabled"].view() == "n");
    const auto taken = mi::BreakpointNumber{
        (results.has("bkpt") ? results["bkpt"]["number"] : results["id"]).number<int>().value_or(0)};
    for (const std::shared_ptr<Request>& request : requests_) {
        if (is_taken_away &&
            std::ranges::count(request->gates, taken, [](const auto& each) { return each.second.number; }) > 0)
            disarm_all(*request);
        if (backend::number_in(results, "request") != request->asked.id) continue;
        if (record.name == "probe-refused") request->refusal = results["reason"].text();
        if (record.name == "probe-matches") request->matches_on_gpu = backend::number_in(results, "count");
    }
}

// Only the host can apply a hit count, so the lines of such a logpoint are left to it.
std::optional<backend::ProbeRequest> Gates::request_for(const Binding& binding) const {
    if (!bindings_.is_searched(binding) || binding.spec.names_address()) return std::nullopt;
    backend::ProbeRequest request{.place = binding.debuggers_place, .condition = binding.condition.text};
    if (binding.spec.hits == HitCondition{}) request.log_message = binding.spec.log_message;
    if (request.condition.empty() && request.log_message.empty()) return std::nullopt;
    request.name = name_of_logpoint(request.place);
    return request;
}

Gates::Request* Gates::find(const Binding& binding) const {
    const auto found = std::ranges::find(requests_, &binding, [](const auto& each) { return each->binding.get(); });
    return found != requests_.end() ? found->get() : nullptr;
}

void Gates::follow_bindings() {
    if (!queries_.has_helper()) return;
    for (const std::shared_ptr<Request>& request : requests_) {
        const Binding& binding = *request->binding;
        request->is_withdrawn = !bindings_.is_searched(binding) || binding.condition.text != request->asked.condition;
        if (request->is_withdrawn || !binding.is_enabled) disarm_all(*request);
        set_locations(*request, false);
    }
    std::erase_if(requests_, [](const auto& each) { return each->is_withdrawn; });
    for (const SharedBinding& binding : bindings_.all()) {
        std::optional<backend::ProbeRequest> wanted = find(*binding) == nullptr ? request_for(*binding) : std::nullopt;
        if (!wanted) continue;
        wanted->id = ++latest_request_;
        requests_.push_back(
            std::make_shared<Request>(Request{binding, std::move(*wanted), bindings_.has_program_started()}));
    }
    post_requests();
}

void Gates::ask_for_monitors(std::uint32_t kinds) {
    if ((kinds & ~monitors_.monitoring) != 0) monitors_.id = ++latest_request_;
    monitors_.monitoring = kinds != 0 ? monitors_.monitoring | kinds : 0;
    post_requests();
}

void Gates::post_requests() {
    std::vector<std::string> spelled;
    spelled.reserve(requests_.size());
    for (const std::shared_ptr<Request>& request : requests_) spelled.push_back(backend::spell_request(request->asked));
    if (monitors_.monitoring != 0) spelled.push_back(backend::spell_request(monitors_));
    const std::vector<SharedBinding> all = bindings_.is_open() ? bindings_.all() : std::vector<SharedBinding>();
    const auto count = [&all](const auto& test) { return backend::spell_number(std::ranges::count_if(all, test)); };
    const mi::Command command = backend::probe_command(
        "request", {{"requests", backend::spell_list(spelled)},
                    {"breakpoints", count([](const SharedBinding& each) { return each->spec.is_on_code(); })},
                    {"numbers", count([](const SharedBinding& each) { return needs_launch_number(*each); })}});
    if (std::exchange(posted_requests_, command.text()) != command.text())
        channel_.post(command, link::Effect::unrecorded);
}

void Gates::post_armed_sites() {
    std::vector<std::string> sites;
    for (const std::shared_ptr<Request>& request : requests_) {
        for (const auto& [address, gate] : request->gates) sites.push_back(backend::spell_number(gate.probe.site));
    }
    const mi::Command command = backend::probe_command("arm", {{"sites", backend::spell_list(sites)}});
    if (std::exchange(posted_sites_, command.text()) != command.text())
        channel_.post(command, link::Effect::unrecorded);
}

// The user's breakpoint comes back first, and warps stop waiting for the gate's before that goes.
void Gates::disarm(Request& request, const std::vector<std::uint64_t>& addresses) {
    if (addresses.empty()) return;
    std::vector<mi::BreakpointNumber> numbers;
    numbers.reserve(addresses.size());
    for (const std::uint64_t address : addresses) numbers.push_back(request.gates.extract(address).mapped().number);
    set_locations(request, false);
    post_armed_sites();
    for (const mi::BreakpointNumber number : numbers) {
        if (bindings_.is_open()) channel_.post(mi::commands::break_delete(number), link::Effect::control);
    }
}

void Gates::disarm_all(Request& request) {
    std::vector<std::uint64_t> addresses;
    addresses.reserve(request.gates.size());
    for (const auto& [address, gate] : request.gates) addresses.push_back(address);
    disarm(request, addresses);
}

// When more code loads, the debugger keeps a place disabled by the name of its function, and so may pick another
// module's. Places are numbered anew then, so one is disabled only at a halt.
void Gates::set_locations(const Request& request, bool may_disable) {
    using LocationState = mi::BreakpointLocation::State;
    Binding& binding = *request.binding;
    if (!binding.number || bindings_.find(*binding.number) != &binding || !bindings_.is_open()) return;
    for (mi::BreakpointLocation& location : binding.locations) {
        const bool is_gated = location.address && request.gates.contains(*location.address);
        // The debugger takes "1.1" for the whole breakpoint if that has no other place. Given a range, it changes the
        // place alone, and then complains that there is no second.
        const std::string number =
            binding.locations.size() == 1 ? fmt::format("{}.1-2", static_cast<int>(*binding.number)) : location.number;
        const auto post = [this](mi::Command command) {
            channel_.post({.command = std::move(command), .effect = link::Effect::control, .captures_console = true});
        };
        if (is_gated && may_disable && location.state == LocationState::enabled) {
            location.state = LocationState::disabled;
            binding.gated_functions.insert(location.function);
            post(mi::commands::break_disable_location(number));
        } else if (!is_gated && location.state == LocationState::disabled &&
                   binding.gated_functions.contains(location.function)) {
            location.state = LocationState::enabled;
            post(mi::commands::break_enable_location(number));
        }
    }
}

Task<> Gates::arm_request(std::shared_ptr<Request> request) {
    const Binding& binding = *request->binding;
    std::vector<std::uint64_t> addresses;
    if (!binding.suspended && !binding.spec.hits.admits_none_after(binding.hits))
        addresses = co_await symbols_.on_gpu(binding.addresses);
    std::map<std::uint64_t, PlacedProbe> wanted;
    for (const std::uint64_t address : addresses) {
        const std::vector<PlacedProbe> probes = co_await queries_.probes_near(address);
        for (const PlacedProbe& probe : probes) {
            if (probe.request == request->asked.id && probe.breakpoint_address == address) wanted[address] = probe;
        }
    }
    std::vector<std::uint64_t> gone;
    for (const auto& [address, gate] : request->gates) {
        if (!wanted.contains(address) || wanted[address].site != gate.probe.site) gone.push_back(address);
    }
    disarm(*request, gone);
    for (const auto& [address, probe] : wanted) {
        if (request->is_withdrawn || request->gates.contains(address)) continue;
        const link::Reply reply = co_await channel_.send_quietly(mi::commands::break_at_address(probe.gate, true));
        if (reply.failed()) continue;
        request->gates[address] = {probe, only_breakpoint(reply).number};
        numbers_.insert(request->gates[address].number);
    }
    if (request->is_withdrawn) disarm_all(*request);
    post_armed_sites();
    set_locations(*request, true);
}

Task<> Gates::arm() {
    if (!queries_.has_built_probes()) co_return;
    const std::vector<std::shared_ptr<Request>> requests = requests_;
    for (const std::shared_ptr<Request>& request : requests) co_await arm_request(request);
}

bool Gates::is_armed(std::uint64_t breakpoint_address) const {
    return std::ranges::any_of(requests_, [=](const auto& each) { return each->gates.contains(breakpoint_address); });
}

std::optional<PlacedProbe> Gates::armed_probe(const Binding& binding, std::uint64_t address) const {
    const Request* const request = find(binding);
    if (request == nullptr || !request->gates.contains(address)) return std::nullopt;
    return request->gates.at(address).probe;
}

std::string Gates::why_unprobed(const Binding& binding) const {
    if (!queries_.has_helper()) return queries_.why_no_helper();
    const Request* const request = find(binding);
    if (request == nullptr)
        return binding.spec.names_address() ? "its breakpoint is at an address, and not at a line or a function"
                                            : "only the host can apply a hit count. Add a condition to narrow it";
    if (!request->refusal.empty() || !request->came_after_start) return request->refusal;
    return "it was set after this launch was made. The GPU tests it in later launches, or after a restart";
}

void Gates::count_match(const Binding& binding) {
    if (Request* const request = find(binding)) ++request->matches_seen;
}

void Gates::stop_counting(const Binding& binding) {
    if (Request* const request = find(binding)) request->is_counted = false;
}

std::string Gates::take_missed_matches() {
    std::string sentences;
    for (const std::shared_ptr<Request>& request : requests_) {
        if (!request->is_counted || request->matches_on_gpu <= request->matches_seen) continue;
        sentences +=
            fmt::format("The GPU has counted {} that met '{}' and ran on with no stop. ",
                        count_of(request->matches_on_gpu - request->matches_seen, "thread"), request->asked.condition);
        request->matches_seen = request->matches_on_gpu;
    }
    return sentences;
}

}  // namespace gpudap::debugger
