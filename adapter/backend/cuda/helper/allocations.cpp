#include "backend/cuda/helper/allocations.hpp"

#include "backend/cuda/helper/adapter.hpp"

namespace gpudap::backend::helper {
namespace {

/// The driver takes the pages of a larger buffer back, which the debugger can see for itself.
constexpr std::uint64_t largest_buffer_in_shared_pages = 2 << 20;

std::uint64_t allocations_version = 0;

template <typename Test>
void forget_readable(const Test& test) {
    shared().allocations.remove(test);
    ++allocations_version;
}

void forget_overlapping(AddressRange range) {
    forget_readable([range](const Allocation& each) { return each.range.overlaps(range); });
}

/// The first argument of the call points to the new address.
Result note_allocation(Result result, const Call& call, std::uint64_t size, bool is_readable = true) {
    if (result != success) return result;
    const Locked locked;
    shared().freed.remove({call.word_behind(0), size});
    if (is_readable)
        add_readable({call.word_behind(0), size}, current_context(), nullptr, ++shared().buffers_allocated);
    return result;
}

// A graph's memory is mapped only while the graph runs, and a stream or a pool may be another device's.
Result note_stream_allocation(Call& call, Word stream) {
    constexpr int device_ordinal = 9;
    const Result result = call.forward();
    int device = -2;
    int* const place = &device;
    if (result == success && !is_capturing(call.unambiguous(stream)))
        driver<"cuPointerGetAttributes">(1, &device_ordinal, &place, call.word_behind(0));
    return note_allocation(result, call, call.arguments[1], device == current_device());
}

}  // namespace

Result on_allocate(Call& call) {
    return note_allocation(call.forward(), call, call.arguments[1]);
}

Result on_allocate_rows(Call& call) {
    const Result result = call.forward();
    return note_allocation(result, call, result == success ? call.word_behind(1) * call.arguments[3] : 0);
}

Result on_allocate_in_stream(Call& call) {
    return note_stream_allocation(call, call.arguments[2]);
}

Result on_allocate_from_pool(Call& call) {
    return note_stream_allocation(call, call.arguments[3]);
}

Result on_set_access(Call& call) {
    struct Access {
        int kind;
        int device;
        int rights;
    };
    constexpr int device_kind = 1;
    const Result result = call.forward();
    if (result != success) return result;
    const AddressRange range{call.arguments[0], call.arguments[1]};
    const Locked locked;
    shared().freed.remove(range);
    for (const Access& access : std::span(as_pointer<const Access>(call.arguments[2]), call.arguments[3])) {
        if (access.rights == 0) forget_overlapping(range);
        if (access.rights != 0 && access.kind == device_kind && access.device == current_device())
            add_readable(range, current_context());
    }
    return result;
}

Result on_get_variable(Call& call) {
    std::size_t size = 0;
    if (call.arguments[0] == 0) return call.forward();
    if (call.arguments[1] == 0) call.arguments[1] = as_word(&size);
    const Result result = call.forward();
    return note_allocation(result, call, call.word_behind(1), false);
}

// The range goes first, so that no launch can be told of it once the memory has gone.
Result on_free(Call& call) {
    {
        const Locked locked;
        const Allocation* const found = shared().allocations.find(
            [&call](const Allocation& each) { return each.range.start == call.arguments[0]; });
        if (found != nullptr && found->range.size <= largest_buffer_in_shared_pages) shared().freed.add(found->range);
    }
    return on_free_other(call);
}

Result on_free_other(Call& call) {
    {
        const Locked locked;
        forget_overlapping({call.arguments[0], 1});
    }
    return call.forward();
}

Result on_unmap(Call& call) {
    {
        const Locked locked;
        forget_overlapping({call.arguments[0], call.arguments[1]});
    }
    return call.forward();
}

void add_readable(AddressRange range, Word context, const void* owner, std::uint32_t number) {
    auto& allocations = shared().allocations;
    shared().freed.remove(range);
    forget_overlapping(range);
    Allocation* const added = range.size != 0 ? allocations.add({range, context, owner, number}) : nullptr;
    for (Allocation* at = added; at != nullptr && at != allocations.begin() && at[-1].range.start > range.start; --at)
        std::swap(at[-1], *at);
}

void forget_readable_of(const void* owner) {
    forget_readable([owner](const Allocation& each) { return each.owner == owner; });
}

void forget_allocations() {
    forget_readable([](const Allocation& /*each*/) { return true; });
    shared().freed.clear();
}

std::uint64_t readable_version() {
    return allocations_version;
}

void list_readable(Word context, ModuleState::Table& table) {
    table.count = 0;
    table.ranges[0] = {};
    for (const auto& [range, its_context, owner, number] : shared().allocations) {
        if (its_context == context && table.count < table.ranges.size())
            table.ranges[table.count++] = {range.start, range.size,
                                           (range.start * ModuleState::ReadableRange::check_factor) + range.size};
    }
}

}  // namespace gpudap::backend::helper
