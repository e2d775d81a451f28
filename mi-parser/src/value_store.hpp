#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <utility>

#include "mi/value.hpp"

namespace gpudap::mi {

/// Holds the text and the fields of one record. Allocating for each string and tuple would take most of the parser's
/// time.
class ValueStore {
public:
    /// A field whose name and contents are in the store already.
    struct Draft {
        std::string_view name;
        const void* data = nullptr;
        std::size_t size = 0;
        Value::Kind kind = Value::Kind::text;
    };

    explicit ValueStore(std::size_t text_size) : memory_(room_for(text_size)) {
        // Without huge pages, a very large record spends half of its time in page faults.
        constexpr std::size_t huge_page = std::size_t{2} << 20;
        std::size_t room = room_for(text_size);
        void* start = memory_.allocate(1, 1);
        if (std::align(huge_page, huge_page, start, room) != nullptr) ::madvise(start, room, MADV_HUGEPAGE);
    }

    std::string_view keep(std::string_view text) {
        if (text.empty()) return {};
        void* const copy = memory_.allocate(text.size(), 1);
        std::memcpy(copy, text.data(), text.size());
        return {static_cast<const char*>(copy), text.size()};
    }

    /// The fields are never destroyed: they go with the memory.
    Draft keep(Value::Kind kind, std::span<const Draft> drafts) {
        if (drafts.empty()) return {.kind = kind};
        auto* const fields = static_cast<Field*>(memory_.allocate(drafts.size() * sizeof(Field), alignof(Field)));
        for (std::size_t index = 0; index < drafts.size(); ++index)
            new (fields + index) Field{drafts[index].name, value_of(drafts[index])};
        return {{}, fields, drafts.size(), kind};
    }

    static Draft draft_of(std::string_view kept) { return {{}, kept.data(), kept.size(), Value::Kind::text}; }

    /// The value is the store's first user.
    static Value finish(std::unique_ptr<ValueStore> store, const Draft& root) {
        return store.release()->value_of(root);
    }
    void add_user() { ++users_; }
    void remove_user() {
        if (--users_ == 0) delete this;
    }

private:
    /// A table's fields take twice as much as its text.
    static std::size_t room_for(std::size_t text_size) {
        return text_size + std::min(2 * text_size, std::size_t{32} << 20) + 64;
    }
    Value value_of(const Draft& draft) {
        return {this, draft.kind, draft.data, static_cast<std::uint32_t>(draft.size)};
    }

    std::pmr::monotonic_buffer_resource memory_;
    std::atomic<std::size_t> users_ = 1;
};

}  // namespace gpudap::mi
