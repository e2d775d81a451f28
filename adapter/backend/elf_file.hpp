#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend {

/// The sections of an ELF image, which may be damaged: what cannot be read is missing.
class ElfFile {
public:
    /// The image starts so far into the file. All offsets count from there.
    explicit ElfFile(const std::string& path, std::uint64_t start = 0);

    /// There is no header if the file is not ELF.
    const std::optional<Elf64_Ehdr>& header() const { return header_; }
    std::optional<Elf64_Shdr> section(std::string_view name) const;
    bool has_debug_information() const { return section(".debug_info") || section(".zdebug_info"); }
    /// Gives the names of the libraries and symbols that the image links to, each ending in a NUL.
    std::string linked_names();
    /// Gives the text of each dynamic entry with this tag, such as DT_NEEDED.
    std::vector<std::string> dynamic_texts(Elf64_Sxword tag);

    /// Reads 16 MiB at most, since a damaged header may claim any size.
    std::string bytes(std::uint64_t offset, std::uint64_t size);
    template <typename Record>
    std::optional<Record> read(std::uint64_t offset) {
        const std::string raw = bytes(offset, sizeof(Record));
        if (raw.size() < sizeof(Record)) return std::nullopt;
        Record record{};
        std::memcpy(&record, raw.data(), sizeof record);
        return record;
    }

private:
    std::ifstream file_;
    std::uint64_t start_;
    std::optional<Elf64_Ehdr> header_;
    std::vector<Elf64_Shdr> sections_;
    std::string section_names_;
};

}  // namespace gpudap::backend
