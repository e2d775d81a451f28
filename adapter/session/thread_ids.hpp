// Each row of a thread list has one number, which clients show and send back.
#pragma once

#include <cstdint>
#include <variant>

#include "session/events.hpp"

namespace gpudap::session {

/// Host threads keep the debugger's numbers. The GPU focus has this one, and pins and branches have those after it.
inline constexpr std::int32_t gpu_focus_id = 1'000'000'000;

inline std::int32_t thread_id_of(const ThreadKey& key) {
    if (const auto* const host = std::get_if<mi::ThreadId>(&key)) return static_cast<std::int32_t>(*host);
    const auto* const listed = std::get_if<ListedGpuThread>(&key);
    return gpu_focus_id + (listed != nullptr ? listed->number : 0);
}

inline ThreadKey thread_key_of(std::int32_t id) {
    if (id < gpu_focus_id) return mi::ThreadId{id};
    return id == gpu_focus_id ? ThreadKey(GpuFocus{}) : ListedGpuThread{id - gpu_focus_id};
}

}  // namespace gpudap::session
