#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "backend/labelled_text.hpp"
#include "backend/rocm/parts.hpp"
#include "base/error.hpp"
#include "mi/amd.hpp"

namespace gpudap::backend {
namespace {

/// AMD's "local" is what we call shared. Constants and parameters lie in global memory.
constexpr std::array<std::pair<std::string_view, MemorySpace>, 3> amd_spaces{
    {{"local", MemorySpace::shared}, {"private_lane", MemorySpace::local}, {"generic", MemorySpace::generic}}};

std::string address_in_space(MemorySpace space, std::uint64_t address) {
    const auto* const found = std::ranges::find(amd_spaces, space, [](const auto& entry) { return entry.second; });
    return found != amd_spaces.end() ? fmt::format("{}#{:#x}", found->first, address) : fmt::format("{:#x}", address);
}

class RocmMemory final : public Memory {
public:
    bool has_device_memory() const override { return true; }
    bool host_needs_device_casts() const override { return false; }

    std::string device_object(std::string_view type, std::uint64_t address, MemorySpace space) const override {
        return fmt::format("(*({}*){})", type, address_in_space(space, address));
    }

    bool names_device_memory(std::string_view expression) const override { return mentions_any(expression, {"#"}); }

    std::string byte_array(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        return fmt::format("*(unsigned char(*)[{}]){}", size, address_in_space(space, address));
    }

    mi::Command read_memory(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        return mi::Command("data-read-memory-bytes")
            .argument(address_in_space(space, address))
            .number(static_cast<std::int64_t>(size));
    }

    mi::Command write_memory(MemorySpace space, std::uint64_t address, std::string_view bytes) const override {
        std::string digits;
        for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
        return mi::Command("data-write-memory-bytes").argument(address_in_space(space, address)).argument(digits);
    }
};

class RocmStorage final : public Storage {
public:
    std::optional<MemorySpace> space_of_address(std::string_view value) const override {
        const std::optional<mi::amd::Address> address = mi::amd::find_address(value);
        if (!address) return std::nullopt;
        const auto* const found =
            std::ranges::find(amd_spaces, address->space, [](const auto& entry) { return entry.first; });
        return found != amd_spaces.end() ? std::optional(found->second) : std::nullopt;
    }

    mi::Command list_variables_in(MemorySpace space) const override {
        throw Error(ErrorId::unsupported,
                    std::string(space == MemorySpace::shared
                                    ? why_shared_is_unreadable()
                                    : "rocgdb does not tell constant variables from others. Watch each by its name."));
    }

    std::string_view why_shared_is_unreadable() const override {
        return "rocgdb cannot read a shared variable by its name, as the compiler gives each the address 0. "
               "Read the memory at 0x0@shared, or through a pointer to it.";
    }
};

}  // namespace

std::unique_ptr<Memory> make_rocm_memory() {
    return std::make_unique<RocmMemory>();
}

std::unique_ptr<Storage> make_rocm_storage() {
    return std::make_unique<RocmStorage>();
}

}  // namespace gpudap::backend
