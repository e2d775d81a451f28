// The numbers by which the client names threads, frames and variables.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "base/error.hpp"
#include "debugger/context.hpp"
#include "debugger/values/values.hpp"
#include "gpu/views/outline.hpp"
#include "protocol/types.hpp"

namespace gpudap::dap {

/// Host threads keep the debugger's numbers. The GPU focus has this one id, and is renamed as it moves.
inline constexpr protocol::ThreadId gpu_focus_id{1'000'000'000};

/// Pins and branches have the ids that follow.
inline protocol::ThreadId id_of_slot(int slot) {
    return protocol::ThreadId{static_cast<std::int32_t>(gpu_focus_id) + slot};
}

inline int slot_of(protocol::ThreadId id) {
    return id > gpu_focus_id ? static_cast<std::int32_t>(id) - static_cast<std::int32_t>(gpu_focus_id) : 0;
}

inline protocol::ThreadId id_of(const debugger::AnyThread& thread) {
    const auto* const host = std::get_if<mi::ThreadId>(&thread);
    return host != nullptr ? protocol::ThreadId{static_cast<std::int32_t>(*host)} : gpu_focus_id;
}

/// No id is ever reused, so a stale one is an error and never another object.
template <typename Id, typename Object>
class HandleTable {
public:
    /// `field` is the argument that carries such an id.
    explicit HandleTable(std::string_view field) : field_(field) {}

    Id add(Object object) {
        const Id id{++last_id_};
        objects_.emplace(id, std::move(object));
        return id;
    }

    /// A copy, since the table may be cleared while the caller waits.
    Object at(Id id) const {
        const auto found = objects_.find(id);
        if (found != objects_.end()) return found->second;
        const auto number = static_cast<std::int32_t>(id);
        const bool stale = number > 0 && number <= last_id_;
        throw Error(
            ErrorId::stale_handle,
            "'" + std::string(field_) + "' " + std::to_string(number) +
                (stale ? " is out of date: the program has run or the GPU focus has moved. Ask for the stack again."
                       : " is unknown."));
    }

    template <typename Predicate>
    void drop_if(Predicate predicate) {
        std::erase_if(objects_, [&](const auto& entry) { return predicate(entry.second); });
    }
    void clear() { objects_.clear(); }

private:
    std::string_view field_;
    std::map<Id, Object> objects_;
    std::int32_t last_id_ = 0;
};

struct LocalsScope {
    debugger::Context context;
};

struct GpuScope {
    debugger::Context context;
};

struct RegistersScope {
    debugger::Context context;
};

struct RegisterGroup {
    debugger::Context context;
    std::string name;
};

/// A `gpu` command that runs only when it is opened.
struct GpuView {
    debugger::Context context;
    gpu::Command command;
};

/// Part of a result that is in hand.
struct OutlineNode {
    debugger::Context context;
    std::shared_ptr<const gpu::Outline> outline;
};

struct BlockMemory {
    debugger::Context context;
    backend::MemorySpace space = backend::MemorySpace::shared;
};

/// The children of a GPU frame's local, after which come its values in the other threads.
struct LocalChildren : debugger::Children {
    std::string name;
};

using Container = std::variant<LocalsScope, GpuScope, RegistersScope, RegisterGroup, GpuView, OutlineNode, BlockMemory,
                               LocalChildren, debugger::Children>;

inline debugger::Context& context_of(Container& container) {
    return std::visit([](auto& any) -> debugger::Context& { return any.context; }, container);
}

struct Handles {
    HandleTable<protocol::FrameId, debugger::Context> frames{"frameId"};
    HandleTable<protocol::VariablesReference, Container> containers{"variablesReference"};
    /// All that have been listed to a client that keeps ended ones. They outlast `clear`.
    std::set<protocol::ThreadId> threads_ever_listed;

    void clear() {
        frames.clear();
        containers.clear();
    }

    void drop_gpu_handles() {
        const auto on_gpu = [](const debugger::Context& context) { return context.gpu_thread() != nullptr; };
        frames.drop_if(on_gpu);
        containers.drop_if([&](const Container& container) {
            return std::visit([&](const auto& any) { return on_gpu(any.context); }, container);
        });
    }
};

}  // namespace gpudap::dap
