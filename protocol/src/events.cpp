#include "protocol/events.hpp"

#include "encoding.hpp"

namespace gpudap::protocol {
namespace {

Json event_message(const char* name, Json body = nullptr) {
    Json message = {{"type", "event"}, {"event", name}};
    if (!body.is_null()) message["body"] = std::move(body);
    return message;
}

struct Encoder {
    Json operator()(const InitializedEvent& /*event*/) const { return event_message("initialized"); }

    Json operator()(const StoppedEvent& event) const {
        Json body = {{"reason", event.reason}, {"threadId", event.thread}, {"allThreadsStopped", true}};
        put_if_set(body, "description", event.description);
        put_if_set(body, "text", event.text);
        if (!event.hit_breakpoints.empty()) body["hitBreakpointIds"] = event.hit_breakpoints;
        return event_message("stopped", std::move(body));
    }

    Json operator()(const ContinuedEvent& event) const {
        return event_message("continued", {{"threadId", event.thread}, {"allThreadsContinued", true}});
    }

    Json operator()(const ThreadEvent& event) const {
        return event_message("thread", {{"threadId", event.thread}, {"reason", event.started ? "started" : "exited"}});
    }

    Json operator()(const OutputEvent& event) const {
        Json body = {{"category", event.category}, {"output", event.output}};
        if (event.source) body.update({{"source", encode(*event.source)}, {"line", event.line}});
        if (event.data) body["data"] = *event.data;
        return event_message("output", body);
    }

    Json operator()(const BreakpointChangedEvent& event) const {
        return event_message("breakpoint", {{"reason", event.reason}, {"breakpoint", encode(event.breakpoint)}});
    }

    Json operator()(const InvalidatedEvent& event) const {
        return event_message("invalidated", {{"areas", event.areas}});
    }

    Json operator()(const ExitedEvent& event) const { return event_message("exited", {{"exitCode", event.exit_code}}); }

    Json operator()(const TerminatedEvent& /*event*/) const { return event_message("terminated"); }

    Json operator()(const ProgressStartEvent& event) const {
        Json body = {{"progressId", std::to_string(event.request)}, {"title", event.title}, {"cancellable", true}};
        if (event.request != 0) body["requestId"] = event.request;
        return event_message("progressStart", body);
    }

    Json operator()(const ProgressUpdateEvent& event) const {
        Json body = {{"progressId", std::to_string(event.request)}, {"percentage", event.percent}};
        if (!event.message.empty()) body["message"] = event.message;
        return event_message("progressUpdate", body);
    }

    Json operator()(const ProgressEndEvent& event) const {
        return event_message("progressEnd", {{"progressId", std::to_string(event.request)}});
    }
};

}  // namespace

Json encode(const Event& event) {
    return std::visit(Encoder{}, event);
}

}  // namespace gpudap::protocol
