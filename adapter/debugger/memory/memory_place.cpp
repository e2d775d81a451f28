#include "debugger/memory/memory_place.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

// The names are in the order of `MemorySpace`.
constexpr std::array<std::string_view, 7> space_names{"",         "global",    "shared", "local",
                                                      "constant", "parameter", "generic"};

bool belongs_to_thread(MemorySpace space) {
    return space != MemorySpace::unified && space != MemorySpace::global;
}

}  // namespace

MemoryPlace MemoryPlace::in(const Context& context, std::uint64_t address, std::optional<MemorySpace> space) {
    const GpuThread* const thread = context.gpu_thread();
    if (thread == nullptr) return {address};
    MemoryPlace place{address, space.value_or(MemorySpace::generic)};
    if (belongs_to_thread(place.space)) place.thread = *thread;
    return place;
}

std::string to_string(const MemoryPlace& place) {
    std::string text = fmt::format("{:#x}", place.address);
    if (place.space != MemorySpace::unified)
        text.append("@").append(space_names.at(static_cast<std::size_t>(place.space)));
    if (place.thread) text += ":" + to_string(AnyThread(*place.thread));
    return text;
}

MemoryPlace parse_memory_place(std::string_view text) {
    const std::string_view place = text.substr(0, text.find(':'));
    const std::string_view digits = place.substr(0, place.find('@'));
    const auto address = mi::to_number<std::uint64_t>(digits, digits.starts_with("0x") ? 16 : 10);
    const auto* const name = std::ranges::find(space_names, place.substr(std::min(digits.size() + 1, place.size())));
    const std::optional<AnyThread> owner = parse_thread(text.substr(std::min(place.size() + 1, text.size())));
    const GpuThread* const thread = owner ? std::get_if<GpuThread>(&*owner) : nullptr;
    if (!address || name == space_names.end() || (place.size() < text.size() && thread == nullptr)) {
        throw Error(ErrorId::invalid_request,
                    fmt::format("'{}' is not a memory reference. Give a variable's, or an address such as 0x1000 or "
                                "0x400@shared.",
                                text));
    }
    return {*address, static_cast<MemorySpace>(name - space_names.begin()),
            thread != nullptr ? std::optional(*thread) : std::nullopt};
}

}  // namespace gpudap::debugger
