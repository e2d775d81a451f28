#include <algorithm>
#include <array>

#include "backend/labelled_text.hpp"
#include "backend/rocm/toolkit/toolkit.hpp"

namespace gpudap::backend {

// An offload bundle of Clang's holds a count, and then for each image its offset, its size and a name such as
// "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". One that is compressed cannot be read.
std::vector<CodeUnit> read_bundles(const std::string& program, const Elf64_Shdr& section) {
    constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";
    constexpr std::uint64_t bundle_alignment = 4096;
    constexpr std::uint64_t most_images = 256;
    using Entry = std::array<std::uint64_t, 3>;
    ElfFile file(program);
    std::vector<CodeUnit> units;
    for (std::uint64_t start = section.sh_offset;
         start - section.sh_offset < section.sh_size && file.bytes(start, magic.size()) == magic;) {
        const std::uint64_t count = std::min(file.read<std::uint64_t>(start + magic.size()).value_or(0), most_images);
        std::uint64_t at = start + magic.size() + sizeof count;
        std::uint64_t bundle_size = 1;
        for (std::uint64_t index = 0; index < count; ++index) {
            const auto [offset, size, name_size] = file.read<Entry>(at).value_or(Entry{});
            const std::string name = file.bytes(at + sizeof(Entry), std::min(name_size, bundle_alignment));
            at += sizeof(Entry) + name_size;
            bundle_size = std::max(bundle_size, std::min(offset + size, section.sh_size));
            const std::string_view target = text_between(name, "-gfx", ":");
            if (!target.empty())
                units.push_back(
                    {{},
                     ElfFile(program, start + offset).has_debug_information() ? DebugDetail::full : DebugDetail::none,
                     "gfx" + std::string(target)});
        }
        start += (bundle_size + bundle_alignment - 1) / bundle_alignment * bundle_alignment;
    }
    return units;
}

}  // namespace gpudap::backend
