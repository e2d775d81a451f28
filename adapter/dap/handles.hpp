// The client names threads, frames and variables by these numbers.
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
#include "session/thread_ids.hpp"

namespace gpudap::dap {

inline protocol::ThreadId id_of(const session::ThreadKey& key) {
    return protocol::ThreadId{session::thread_id_of(key)};
}

inline session::ThreadKey key_of(protocol::ThreadId id) {
    return session::thread_key_of(static_cast<std::int32_t>(id));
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

    /// The result is a copy, since the table may be cleared while the caller waits.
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

/// A view is a `gpu` command that runs only when it is opened.
struct GpuView {
    debugger::Context context;
    gpu::Command command;
};

/// A node is part of a result that has already been read.
struct OutlineNode {
    debugger::Context context;
    std::shared_ptr<const gpu::Outline> outline;
};

struct BlockMemory {
    debugger::Context context;
    backend::MemorySpace space = backend::MemorySpace::shared;
};

/// The children of a GPU frame's local are followed by its values in the other threads.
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
    /// These threads have been listed to a client that keeps ended ones. They outlast `clear`.
    std::set<protocol::ThreadId> threads_ever_listed;

    /// These frames have no variables to show.
    std::set<protocol::FrameId> python_frames;

    void clear() {
        frames.clear();
        python_frames.clear();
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
