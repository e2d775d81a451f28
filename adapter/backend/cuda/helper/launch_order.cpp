#include "backend/cuda/helper/launch_order.hpp"

#include <sys/syscall.h>

#include "backend/cuda/helper/adapter.hpp"
#include "backend/cuda/helper/driver.hpp"

namespace gpudap::backend::helper {
namespace {

constexpr int milliseconds_for_a_launch = 1000;
constexpr int milliseconds_for_the_log = 10'000;

/// Launches that one thread puts into one stream come in a known order.
struct Queue {
    Word context;
    Word stream;
    long thread;

    bool operator==(const Queue&) const = default;
};

struct Unfinished {
    Queue queue;
    /// The host has waited for this launch in vain, and will not again.
    bool is_overdue;
};

/// These belong to the launch states with the same index.
std::array<Unfinished, std::tuple_size_v<decltype(GpuVisibleMemory::launch_states)>> unfinished;

template <typename Test>
bool is_any_unfinished(const Test& test) {
    for (std::size_t index = 0; index < unfinished.size(); ++index) {
        if (fresh(shared().gpu.launch_states[index]) != launch_state::finished && test(unfinished[index])) return true;
    }
    return false;
}

// The log is a ring, which must not be overwritten before the adapter has read it.
void wait_for_room_in_log() {
    const auto is_half_full = [] {
        return fresh(shared().gpu.log_count) > fresh(shared().log_count_read) + (shared().gpu.log.size() / 2);
    };
    int looks = 0;
    while (fresh(shared().has_requests) && is_half_full() && wait_a_moment(looks, milliseconds_for_the_log)) continue;
}

}  // namespace

Turn::Turn(Word context, Word stream, bool wants_to_run_alone) : stream_(stream) {
    const Queue own{context, stream, system_call(SYS_gettid)};
    const auto is_ahead = [&](const Unfinished& each) { return wants_to_run_alone || each.queue == own; };
    const auto is_overdue = [&](const Unfinished& each) { return is_ahead(each) && each.is_overdue; };
    wait_for_room_in_log();
    for (int looks = 0;;) {
        const bool has_patience = looks == 0 || wait_a_moment(looks, milliseconds_for_a_launch);
        looks = std::max(looks, 1);
        const Locked locked;
        if (has_patience && is_any_unfinished(is_ahead) && !is_any_unfinished(is_overdue)) continue;
        for (Unfinished& each : unfinished) each.is_overdue = each.is_overdue || is_ahead(each);
        runs_alone_ = !is_any_unfinished([&own](const Unfinished& each) { return each.queue != own; });
        host_memory_ = map_for_gpu();
        auto& states = shared().gpu.launch_states;
        auto* const free = std::ranges::find(states, launch_state::finished);
        if (host_memory_ == 0 || free == states.end()) {
            runs_alone_ = false;
            return;
        }
        *(state_ = free) = launch_state::queued;
        unfinished[free - states.begin()] = {own, false};
        return;
    }
}

Turn::~Turn() {
    if (state_ != nullptr && !driver<"cuStreamWriteValue32_v2">(stream_, state(), launch_state::finished, 0))
        *state_ = launch_state::finished;
}

Word Turn::state() const {
    return state_ != nullptr ? host_memory_ + (as_word(state_) - as_word(&shared().gpu)) : 0;
}

void Turn::start(std::uint32_t number) const {
    if (state_ != nullptr)
        driver<"cuStreamWriteValue32_v2">(stream_, state(), number != 0 ? number : launch_state::runs_unnumbered, 0);
}

void forget_launches() {
    shared().gpu.launch_states = {};
}

}  // namespace gpudap::backend::helper
