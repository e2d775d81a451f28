// NVIDIA does not document these records. They are as nvcc 12 and 13 write them.
#pragma once

#include <cstdint>

namespace gpudap::backend {

struct FatbinHeader {
    static constexpr std::uint32_t expected_magic = 0xba55ed50;

    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t header_size;
    std::uint64_t size;
};

struct FatbinEntry {
    static constexpr std::uint16_t ptx_kind = 1;
    static constexpr std::uint16_t cubin_kind = 2;

    static constexpr std::uint64_t debug_flag = 0x2;
    static constexpr std::uint64_t lz4_flag = 0x2000;
    static constexpr std::uint64_t zstd_flag = 0x8000;
    /// Such code, as for sm_90a, runs on no later architecture.
    static constexpr std::uint64_t specific_flag = 0x100000;
    /// Such code, as for sm_100f, runs on no later major architecture.
    static constexpr std::uint64_t family_flag = 0x200000;

    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_size;
    std::uint64_t size;
    std::uint32_t compressed_size;
    std::uint32_t options_offset;
    std::uint32_t code_version;
    std::uint32_t architecture;
    std::uint32_t name_offset;
    std::uint32_t name_size;
    std::uint64_t flags;
    std::uint64_t unused;
    std::uint64_t uncompressed_size;
};

}  // namespace gpudap::backend
