// The monitors on the GPU, the helper and the adapter all see these records. docs/monitors.md explains them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/monitoring.hpp"

namespace gpudap::backend::helper {

struct Watch {
    /// In shared memory, this is an offset.
    std::uint64_t start;
    std::uint64_t size;
    /// Shared memory is watched only in this block.
    std::array<std::uint32_t, 3> block;
    /// These are `monitoring::reads` and `monitoring::writes`.
    std::uint32_t accesses;
    std::uint32_t is_shared;
    /// This is the number of an allocation, or 0.
    std::uint32_t buffer;
};

/// This is a texture that lies in a buffer.
struct Texture {
    /// An edge says what a fetch from outside reads. These are the numbers of `CUaddress_mode`.
    enum class Edge : std::uint8_t { wrap, clamp, mirror, border };

    /// This is the handle plus `first_key_of` its device, or 0 in a free slot.
    std::uint64_t key;
    std::uint64_t start;
    /// These count texels, and the pitch counts bytes.
    std::array<std::uint32_t, 2> sizes;
    std::uint32_t pitch;
    std::uint8_t texel_size;
    std::array<Edge, 2> edges;
    bool is_normalised;
    bool filters;

    /// Each device numbers its textures from 1.
    static std::uint64_t first_key_of(int device) { return static_cast<std::uint64_t>(device) * 0x9e3779b97f4a7c15; }

    bool is_read_under(const Watch& watch) const {
        const std::uint64_t end =
            start + (std::uint64_t{pitch} * (sizes[1] - 1)) + (std::uint64_t{sizes[0]} * texel_size);
        return (watch.accesses & monitoring::reads) != 0 && watch.is_shared == 0 && watch.size != 0 &&
               watch.start < end && start < watch.start + watch.size;
    }
};

/// A kernel may search this while other textures come and go, so none ever moves.
struct TextureTable {
    /// A texture lies in one of so many slots, from that of its key on.
    std::uint32_t longest_search;
    std::array<Texture, 16384> slots;

    /// The result is false if the table is full.
    bool add(const Texture& texture) {
        for (std::uint32_t tried = 0; tried < slots.size(); ++tried) {
            Texture& slot = slots[(texture.key + tried) % slots.size()];
            if (slot.key != 0) continue;
            slot = texture;
            longest_search = std::max(longest_search, tried + 1);
            return true;
        }
        return false;
    }
    void remove(std::uint64_t key) {
        for (std::uint32_t tried = 0; tried < longest_search; ++tried) {
            Texture& slot = slots[(key + tried) % slots.size()];
            if (slot.key == key) slot.key = 0;
        }
    }
};

/// A generic address in shared memory has the offset in its low bits, so one quick filter on those serves every space.
struct WatchTable {
    static constexpr std::uint32_t filter_mask = (1U << 24) - 1;
    static constexpr std::uint32_t widest_access = 32;

    /// An access may touch a watch only if `(address - filter_start) & filter_mask` is below `filter_size`.
    std::uint32_t filter_start;
    std::uint32_t filter_size;
    std::array<Watch, most_watches> watches;
    std::uint32_t has_shared;
    /// A watch can be read through a texture only if the bit for its key, modulo 32, is set here.
    std::uint32_t texture_filter;

    static WatchTable of(const std::array<Watch, most_watches>& watches) {
        WatchTable table{0, 0, watches};
        for (const Watch& first : watches) {
            if (first.size == 0) continue;
            const auto start = static_cast<std::uint32_t>(first.start - (widest_access - 1));
            std::uint64_t size = 0;
            for (const Watch& each : watches) {
                const std::uint64_t lead = (each.start - (widest_access - 1) - start) & filter_mask;
                if (each.size != 0) size = std::max(size, lead + (widest_access - 1) + each.size);
            }
            size = std::min<std::uint64_t>(size, filter_mask + 1);
            if (table.filter_size == 0 || size < table.filter_size)
                table = {start, static_cast<std::uint32_t>(size), watches};
        }
        for (const Watch& each : watches) table.has_shared |= each.is_shared;
        return table;
    }
};

/// This turns an address in shared memory into its offset, which is how a watch names it.
inline std::uint64_t in_its_space(std::uint64_t generic, bool is_shared) {
    return is_shared ? generic & WatchTable::filter_mask : generic;
}

/// One warp at a time owns a record, and waits until the adapter has answered it.
struct AlarmRecord {
    enum class State : std::uint8_t { free, being_written, raised, answered };
    enum class Cause : std::uint8_t { none, made_nan, made_infinity, met_nan, access };

    struct Lane {
        std::array<std::uint32_t, 3> thread;
        /// The GPU writes these two as one word, since each register that an alarm needs is lost to the kernel.
        std::uint16_t cause;
        std::uint16_t number_mode;
        /// The address is generic.
        std::uint64_t address;
        std::uint32_t is_shared;
        std::uint32_t site;
        /// An access has a size, and a bit for each watch that it touches.
        std::uint64_t size;
        std::uint32_t watches;
        /// These are a result and its operands as doubles, or the bytes before an access and those after it. A copy of
        /// a tensor has the start of its map.
        std::array<std::uint64_t, 2 * WatchTable::widest_access / 8> values;
        /// A bulk copy has the address of its other side here. For a tensor, it is always the one in shared memory.
        std::uint64_t other_side;
        /// These are a tensor's five coordinates, and the three offsets of an image.
        std::array<std::int32_t, 8> coordinates;
    };

    std::uint32_t state;
    std::array<std::uint32_t, 3> block;
    std::uint64_t launch;
    /// The GPU's clock gives this, in nanoseconds.
    std::uint64_t time;
    std::array<Lane, 32> lanes;
};

/// A monitor's number is that of its build's site, shifted by this, plus its index in the build.
inline constexpr int monitor_index_bits = 18;

}  // namespace gpudap::backend::helper
