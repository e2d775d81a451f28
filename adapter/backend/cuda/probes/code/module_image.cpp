#include "backend/cuda/probes/code/module_image.hpp"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include <optional>
#include <tuple>
#include <vector>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/toolkit/fatbin_format.hpp"

namespace gpudap::backend::probes {
namespace {

/// A damaged header may claim any size.
constexpr std::uint64_t largest_code = std::uint64_t{1} << 30;

bool runs_on(const FatbinEntry& entry, int gpu) {
    const auto architecture = static_cast<int>(entry.architecture);
    if (entry.kind != FatbinEntry::ptx_kind && entry.kind != FatbinEntry::cubin_kind) return false;
    if ((entry.flags & FatbinEntry::specific_flag) != 0) return architecture == gpu;
    const bool runs_on_later_majors =
        entry.kind == FatbinEntry::ptx_kind && (entry.flags & FatbinEntry::family_flag) == 0;
    return architecture <= gpu && (runs_on_later_majors || architecture / 10 == gpu / 10);
}

auto preference_for(const FatbinEntry& entry) {
    return std::tuple(entry.kind == FatbinEntry::cubin_kind, entry.architecture,
                      (entry.flags & FatbinEntry::specific_flag) != 0, (entry.flags & FatbinEntry::family_flag) != 0);
}

std::string unpacked(const FatbinEntry& entry, std::string_view content) {
    if ((entry.flags & (FatbinEntry::zstd_flag | FatbinEntry::lz4_flag)) == 0) return std::string(content);
    if (entry.uncompressed_size > largest_code) refuse("the GPU code is larger than a gigabyte, or damaged");
    const std::string packed(part_of(content, 0, entry.compressed_size));
    std::string code(entry.uncompressed_size, '\0');
    const std::size_t size =
        (entry.flags & FatbinEntry::zstd_flag) != 0
            ? ZSTD_decompress(code.data(), code.size(), packed.data(), packed.size())
            : static_cast<std::size_t>(LZ4_decompress_safe(packed.data(), code.data(), static_cast<int>(packed.size()),
                                                           static_cast<int>(code.size())));
    if (size != code.size()) refuse("the GPU code cannot be decompressed");
    return code;
}

ModuleCode as_code(std::string bytes) {
    const bool is_cubin = bytes.starts_with(ELFMAG);
    if (!is_cubin) bytes.resize(std::min(bytes.find('\0'), bytes.size()));
    return {is_cubin, std::move(bytes)};
}

struct FatbinPart {
    FatbinEntry entry;
    std::string_view header;
    std::string_view content;
};

bool is_fatbin(std::string_view image) {
    return image.starts_with(bytes_of(FatbinHeader::expected_magic));
}

std::vector<FatbinPart> parts_of_fatbin(std::string_view image) {
    const auto header = record_at<FatbinHeader>(image, 0);
    const std::string_view entries = part_of(image, header.header_size, header.size);
    std::vector<FatbinPart> parts;
    for (std::uint64_t at = 0; at < entries.size();) {
        const auto entry = record_at<FatbinEntry>(entries, at);
        if (entry.header_size < sizeof entry) refuse("the GPU code is cut short or damaged");
        parts.push_back(
            {entry, part_of(entries, at, entry.header_size), part_of(entries, at + entry.header_size, entry.size)});
        at += entry.header_size + entry.size;
    }
    return parts;
}

std::optional<FatbinPart> best_part_of(std::string_view image, int architecture, bool must_be_ptx) {
    std::optional<FatbinPart> best;
    for (const FatbinPart& part : parts_of_fatbin(image)) {
        if (!runs_on(part.entry, architecture) || (must_be_ptx && part.entry.kind != FatbinEntry::ptx_kind)) continue;
        if (!best || preference_for(part.entry) > preference_for(best->entry)) best = part;
    }
    return best;
}

}  // namespace

ModuleCode code_for_gpu(std::string_view image, int architecture) {
    if (!is_fatbin(image)) return as_code(std::string(image));
    const std::optional<FatbinPart> best = best_part_of(image, architecture, false);
    if (!best) refuse("it has no code for sm_{}", architecture);
    ModuleCode code = as_code(unpacked(best->entry, best->content));
    code.header = best->header;
    return code;
}

std::string ptx_beside_cubin(std::string_view image, int architecture) {
    const std::optional<FatbinPart> best = is_fatbin(image) ? best_part_of(image, architecture, true) : std::nullopt;
    return best ? as_code(unpacked(best->entry, best->content)).bytes : "";
}

std::string image_like(const ModuleCode& code, std::string bytes) {
    if (code.header.empty()) return bytes;
    bytes.resize((bytes.size() + 7) / 8 * 8);
    auto entry = record_at<FatbinEntry>(code.header, 0);
    entry.flags &= ~(FatbinEntry::zstd_flag | FatbinEntry::lz4_flag);
    entry.size = bytes.size();
    entry.compressed_size = 0;
    entry.uncompressed_size = 0;
    const FatbinHeader header{FatbinHeader::expected_magic, 1, sizeof header, code.header.size() + bytes.size()};
    return bytes_of(header) + bytes_of(entry) + code.header.substr(sizeof entry) + bytes;
}

}  // namespace gpudap::backend::probes
