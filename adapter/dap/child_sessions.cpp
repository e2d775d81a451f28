#include "dap/child_sessions.hpp"

#include <nlohmann/json.hpp>

#include "protocol/requests.hpp"
#include "session/job/child_config.hpp"

namespace gpudap::dap {
namespace {

constexpr std::chrono::seconds child_session_patience{30};

}  // namespace

Task<> ChildSessions::offer(session::ChildHeld child) {
    // The session is still in the middle of telling of the child.
    co_await loop_.yield();
    if (client_.has_child_sessions() && session_.children() != nullptr) {
        const json::Json keys = session::keys_for_child(session_.config(), child, session_.children()->job());
        const std::int32_t request = outbox_.send_request(protocol::encode_start_debugging(keys));
        Offer& made = offers_.try_emplace(request, loop_).first->second;
        made.deadline.start(child_session_patience, [&made] { made.is_over.open(); });
        co_await made.is_over.pass();
        co_await loop_.yield();
        offers_.erase(request);
    }
    co_await session_.follow(std::move(child));
}

// A client may say that it has succeeded before the new session has claimed the child, so only a refusal counts.
void ChildSessions::on_response(const protocol::ClientResponse& response) {
    const auto offer = offers_.find(response.request_seq);
    if (offer != offers_.end() && !response.success) offer->second.is_over.open();
}

}  // namespace gpudap::dap
