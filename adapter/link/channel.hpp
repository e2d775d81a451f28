#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/event_loop.hpp"
#include "base/task.hpp"
#include "link/link.hpp"
#include "mi/record.hpp"

namespace gpudap::link {

/// A replay answers what its recording lacks with an error that has this `code`.
inline constexpr std::string_view not_recorded_code = "not-recorded";

struct Reply {
    mi::ResultRecord record;
    /// This holds what the command printed, if its request captures the console.
    std::string console;

    bool failed() const { return record.failed(); }
    bool not_recorded() const { return record.results["code"].text() == not_recorded_code; }
    /// Gives the results. A failed command becomes an Error in the debugger's words.
    const mi::Value& require() const;
};

/// Pairs commands with their answers over a link, and hands all else to an observer.
/// A waiting coroutine resumes before the next line is read, so it sees the debugger's records in their true order.
class Channel final : private Link::Listener {
public:
    class Observer {
    public:
        virtual ~Observer() = default;
        virtual void on_record(const mi::AsyncRecord& record) = 0;
        /// Some command was answered with `^running`, and its sender has yet to wake.
        virtual void on_resumed() = 0;
        /// That same command then failed after all, and no halt will follow.
        virtual void on_resume_failed(const std::string& message) = 0;
        /// The debugger's console stream comes in pieces that need not be whole lines.
        virtual void on_console(std::string_view text) = 0;
        /// The user should see this text, which is mostly a warning.
        virtual void on_notice(std::string_view text) = 0;
        virtual void on_program_output(std::string_view bytes) = 0;
        /// Every command that waited for an answer has been failed.
        virtual void on_stalled(const std::string& /*reason*/) {}
        /// One of those commands has taken effect after all.
        virtual void on_late_answer(const mi::Value& /*results*/) {}
        virtual void on_silent_step() {}
        virtual void on_step_ignores_interrupt() {}
        /// The debugger went away unasked.
        virtual void on_lost(const std::string& reason) = 0;
    };

    Channel(EventLoop& loop, std::unique_ptr<Link> link);

    /// Until there is an observer, records and notices are kept for it; the notices go into the error if the debugger
    /// dies first.
    void observe(Observer& observer);

    /// Sends the requests as one pipelined batch that nothing interleaves. A command that fails is a failed reply;
    /// this throws only if the debugger is gone or stalled.
    Task<std::vector<Reply>> send(std::vector<Request> requests);
    Task<Reply> send(mi::Command command, Effect effect);
    /// Sends a command of `Effect::control`, and keeps what it prints from the user.
    Task<Reply> send_quietly(mi::Command command);
    /// Sends a command whose answer does not matter.
    void post(mi::Command command, Effect effect);
    void post(const Request& request) { submit({request}); }

    bool shares_files() const { return link_->shares_files(); }
    std::chrono::steady_clock::time_point now() const { return link_->now(); }
    bool has_pending_interrupt() const { return link_->has_pending_interrupt(); }
    bool is_open() const { return !ended_; }
    bool awaits_answer() const { return !pending_.empty(); }
    /// Lets the next command wait for a frozen debugger, in place of failing at once.
    void forget_stall() { frozen_.reset(); }
    void hold_program_output(bool held) { link_->hold_program_output(held); }
    /// Fails all that waits, and ends the debugger. Afterwards the channel may be destroyed.
    Task<> close();

private:
    struct Batch {
        std::size_t size = 0;
        std::vector<Reply> replies;
        Gate answered;
        /// Once nobody waits for the batch any more, this says why.
        std::optional<std::string> given_up;
    };
    struct Pending {
        mi::Token token = 0;
        bool captures_console = false;
        std::shared_ptr<Batch> batch;
        std::string console;
        std::string log;
        bool is_too_long = false;
    };

    void on_line(std::string_view line) override;
    void on_program_output(std::string_view bytes) override;
    void on_notice(std::string_view text) override;
    void on_stalled(const Stall& stall) override;
    void on_silent_step() override;
    void on_step_ignores_interrupt() override;
    void on_closed(std::string_view reason) override;

    std::shared_ptr<Batch> submit(const std::vector<Request>& requests);
    void on_async(const mi::AsyncRecord& record);
    void on_malformed(const mi::ParseError& error);
    void ask_for_sign_of_life();
    void on_result(mi::ResultRecord result);
    void on_stream(const mi::StreamRecord& stream);
    void answer_oldest(mi::ResultRecord result);
    void abandon_pending();

    EventLoop& loop_;
    std::unique_ptr<Link> link_;
    Observer* observer_ = nullptr;
    mi::Token next_token_ = 1;
    mi::Token sign_of_life_ = 0;
    std::deque<Pending> pending_;
    std::string early_notices_;
    std::vector<mi::AsyncRecord> early_records_;
    /// Once no more commands can be sent, this says why.
    std::optional<std::string> ended_;
    std::optional<std::string> frozen_;
    Gate closed_;
};

}  // namespace gpudap::link
