#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/interfaces/threads.hpp"
#include "debugger/context.hpp"
#include "link/channel.hpp"
#include "mi/frame.hpp"

namespace gpudap::debugger {

/// The sole owner of the debugger's selected thread and frame. After a failed select the debugger goes on answering
/// from the old thread, so every select is checked, and a batch whose select failed is thrown away.
class Selection {
public:
    Selection(link::Channel& channel, backend::Threads& threads) : channel_(channel), threads_(threads) {}

    /// Sends the select, unless it is in force, and the reads as one batch.
    Task<std::vector<link::Reply>> read(Context context, std::vector<mi::Command> commands);
    Task<link::Reply> read(Context context, mi::Command command);
    /// The same for console commands that only read. Each reply holds what its command printed.
    Task<std::vector<link::Reply>> read_console(Context context, const std::vector<std::string>& lines);

    struct Visit {
        GpuThread thread;
        int frame = 0;
        /// Read before the frame is selected, and in it.
        std::vector<mi::Command> of_thread;
        std::vector<mi::Command> of_frame;
        /// If the visit before is to the same warp, this makes the select quicker.
        std::optional<std::size_t> lane;
    };
    struct Visited {
        /// If it is false, there is nothing else.
        bool resident = false;
        /// The thread's innermost frame, if the debugger mentioned it.
        std::optional<mi::Frame> innermost;
        bool is_masked = false;
        std::vector<link::Reply> replies;
    };
    /// Reads from many GPU threads in one batch. A frame may be a guess, which the caller then checks. `style` gives
    /// only the manner of reading.
    Task<std::vector<Visited>> visit(std::vector<Visit> visits, Context style);

    /// For writes and resumes, which cannot be thrown away: sends the request once the select is confirmed.
    Task<link::Reply> act(Context context, link::Request request);
    Task<> select(Context context);
    /// Gives false if the debugger refuses, and throws Error only if the debugger has gone or stalled.
    Task<bool> try_select(AnyThread thread);
    /// Throws Error if the thread is not resident.
    Task<backend::GpuPlace> locate(GpuThread thread);

    /// The debugger has moved to this thread by itself, and may not say where it runs a second time.
    void note_place(const backend::GpuPlace& place) { last_place_ = place; }

    /// Of the thread that was last read from.
    bool is_masked(const Context& context) const {
        return last_place_ && last_place_->is_masked && context.thread == AnyThread(last_place_->thread);
    }

    /// How many writes have been sent. Whatever was read before the latest one may be out of date.
    std::uint64_t writes() const { return writes_; }

    /// To be called before anything else that may move the selection is sent, and when the program has run.
    void forget();

private:
    Task<std::vector<link::Reply>> run_reads(Context context, std::vector<mi::Command> commands, bool captures_console);
    Task<> look_up(const GpuThread* thread);
    mi::Command fitted(mi::Command command, const AnyThread& thread) const;
    std::vector<link::Request> selects_for(const Context& context) const;
    std::optional<backend::GpuPlace> take_place(const link::Reply& select);
    void confirm(const Context& context, const link::Reply& reply, bool is_thread_select);

    link::Channel& channel_;
    backend::Threads& threads_;
    /// Known only while no batch that changes it is on its way.
    std::optional<Context> in_force_;
    std::optional<backend::GpuPlace> last_place_;
    std::uint64_t changes_ = 0;
    std::uint64_t writes_ = 0;
};

}  // namespace gpudap::debugger
