#include "dap/server.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gpudap::dap {
namespace {

/// With the time that a debugger gets to exit, this keeps an abandoned program off the GPU within two seconds.
constexpr std::chrono::milliseconds grace_period{800};
constexpr std::size_t most_requests_waiting = 10'000;
constexpr std::size_t most_bytes_waiting = std::size_t{16} << 20;

/// An exception becomes an error reply only here.
protocol::Failure describe_failure(const std::exception& error, const std::string& command) {
    ErrorId id = ErrorId::internal;
    std::string message = error.what();
    if (const auto* known = dynamic_cast<const Error*>(&error)) {
        id = known->id();
    } else if (dynamic_cast<const json::InvalidField*>(&error) != nullptr ||
               dynamic_cast<const std::invalid_argument*>(&error) != nullptr) {
        id = ErrorId::invalid_request;
    } else {
        message = "Internal error in '" + command + "': " + message;
    }
    return {static_cast<std::int32_t>(id), message, session::is_launch(command) || command == "restart"};
}

}  // namespace

Server::Server(EventLoop& loop, Outbox::Sink sink, Callback on_finished, session::Connector connector)
    : adapter_(loop, std::move(sink), std::move(connector)), on_finished_(std::move(on_finished)), grace_period_(loop) {
    idle_.open();
}

void Server::receive(std::string_view body) {
    Job job{.request = protocol::parse_request(body), .size = body.size()};
    if (const std::optional<protocol::ClientResponse> response = protocol::as_client_response(job.request)) {
        adapter_.on_client_response(*response);
        return;
    }
    if (job.request.fault.empty()) job.route = find_route(job.request.command);
    if (goes_ahead(job)) {
        if (job.request.command == "cancel") cancel_if_queued(job);
        tasks_.start(handle(std::move(job), false));
        return;
    }
    if (queue_.size() >= most_requests_waiting || (queue_.size() > 1 && bytes_waiting_ > most_bytes_waiting)) {
        job.request.fault = "Too many requests are waiting. Send this one again when they have been answered.";
        tasks_.start(handle(std::move(job), false));
        return;
    }
    // A call that never returns looks like a running program, and the user reaches for pause.
    if (job.request.command == "pause" && adapter_.activity().is_slow() && adapter_.activity().command() == "evaluate")
        adapter_.activity().cancel();
    bytes_waiting_ += job.size;
    queue_.push_back(std::move(job));
    if (queue_.size() == 1) tasks_.start(work_through_queue());
}

bool Server::goes_ahead(const Job& job) {
    if (job.route == nullptr || job.route->when != When::at_once) return false;
    session::Debuggee* const debuggee = adapter_.find_debuggee();
    if (job.request.command != "pause" || (debuggee != nullptr && debuggee->is_running())) return true;
    // Ahead of the request that starts the program, a pause would find nothing to pause.
    return std::ranges::none_of(queue_,
                                [](const Job& queued) { return queued.route != nullptr && queued.route->may_resume; });
}

void Server::cancel_if_queued(const Job& job) {
    try {
        const std::int32_t request = protocol::CancelArguments::decode(job.request.arguments()).request;
        for (Job& queued : queue_) queued.cancelled = queued.cancelled || queued.request.seq == request;
    } catch (const json::InvalidField&) {
        // The handler says what is wrong with the request.
        return;
    }
}

Task<> Server::work_through_queue() {
    idle_.shut();
    for (; !queue_.empty(); queue_.pop_front()) {
        if (session::Debuggee* const debuggee = adapter_.find_debuggee()) co_await debuggee->settle();
        co_await handle(queue_.front(), true);
        bytes_waiting_ -= queue_.front().size;
    }
    idle_.open();
    if (input_ended_) tasks_.start(finish());
}

Task<json::Json> Server::run(Job job) {
    if (!job.request.fault.empty()) throw Error(ErrorId::invalid_request, job.request.fault);
    if (job.cancelled) throw Error(ErrorId::cancelled, "cancelled");
    if (job.route == nullptr) {
        throw Error(ErrorId::unsupported,
                    "'command' is '" + job.request.command + "', which is not a supported request.");
    }
    const json::Field arguments = job.request.arguments();
    // Decoding comes first, so that a malformed request gets the same answer in every state.
    // NOLINTNEXTLINE(misc-const-correctness): awaiting a task changes it.
    Task<json::Json> handler = job.route->prepare(adapter_, arguments);
    if (job.route->when == When::at_a_stop) adapter_.debuggee().require_stop();
    co_return co_await handler;
}

Task<> Server::handle(Job job, bool in_turn) {
    Activity& activity = adapter_.activity();
    if (in_turn) activity.begin(job.request.seq, job.request.command, adapter_.client().takes_progress());
    adapter_.recorder().note_request(job.request);
    adapter_.outbox().begin_request();
    json::Json response;
    try {
        json::Json body = co_await run(job);
        response = protocol::success_response(job.request, std::move(body));
    } catch (const std::exception& error) {
        const protocol::Failure cancelled{static_cast<std::int32_t>(ErrorId::cancelled), "cancelled"};
        const bool was_cancelled = in_turn && activity.work().cancelled();
        response = protocol::error_response(job.request,
                                            was_cancelled ? cancelled : describe_failure(error, job.request.command));
    }
    if (in_turn) activity.end();
    const bool disconnected = job.request.command == "disconnect" && response["success"] == true;
    adapter_.outbox().respond(job.request, std::move(response));
    if (disconnected) tasks_.start(finish());
}

void Server::end_of_input() {
    if (std::exchange(input_ended_, true)) return;
    if (queue_.empty()) {
        tasks_.start(finish());
    } else {
        grace_period_.start(grace_period, [this] { tasks_.start(finish()); });
    }
}

Task<> Server::finish() {
    if (std::exchange(finishing_, true)) co_return;
    grace_period_.cancel();
    co_await adapter_.session().shut_down();
    co_await idle_.pass();
    on_finished_();
}

}  // namespace gpudap::dap
