#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpudap::test {

/// This is the memory of the PTX interpreter. It is stricter than a GPU's: any access outside an allocation throws, as
/// a misaligned one does.
class PtxMemory {
public:
    /// Allocations have gaps between them.
    std::uint64_t allocate(std::string bytes) {
        const std::uint64_t address = next_;
        next_ += (bytes.size() + 511) / 256 * 256;
        place(address, std::move(bytes));
        return address;
    }
    void place(std::uint64_t address, std::string bytes) { allocations_[address] = std::move(bytes); }
    std::string& allocation(std::uint64_t address) { return allocations_.at(address); }

    std::uint64_t load(std::uint64_t address, std::size_t size) {
        std::uint64_t value = 0;
        std::string_view(find(address, size), size).copy(reinterpret_cast<char*>(&value), size);
        return value;
    }
    void store(std::uint64_t address, std::size_t size, std::uint64_t value) {
        std::string_view(reinterpret_cast<const char*>(&value), size).copy(find(address, size), size);
    }

private:
    char* find(std::uint64_t address, std::size_t size) {
        auto found = allocations_.upper_bound(address);
        if (found == allocations_.begin() || address % size != 0) throw std::runtime_error("The kernel has faulted.");
        auto& [start, bytes] = *--found;
        if (address - start >= bytes.size() || size > bytes.size() - (address - start))
            throw std::runtime_error("The kernel has faulted.");
        return &bytes[address - start];
    }

    std::map<std::uint64_t, std::string> allocations_;
    std::uint64_t next_ = std::uint64_t{1} << 33;
};

}  // namespace gpudap::test
