#include "session/launch/dump_files.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "backend/elf_file.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {
namespace {

void gunzip(const std::string& packed, const std::string& unpacked) {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> input(gzopen(packed.c_str(), "rbe"), gzclose);
    std::ofstream output(unpacked, std::ios::binary);
    std::vector<char> chunk(std::size_t{1} << 20);
    for (int size = 0; output && (size = gzread(input.get(), chunk.data(), static_cast<unsigned>(chunk.size()))) > 0;)
        output.write(chunk.data(), size);
    if (!output.flush())
        throw Error(ErrorId::launch_failed,
                    fmt::format("Cannot unpack {} into {}: {}. Point TMPDIR at a folder with more room.", packed,
                                unpacked, std::strerror(errno)));
    int status = Z_ERRNO;
    if (input) gzerror(input.get(), &status);
    if (status != Z_OK)
        throw Error(ErrorId::launch_failed,
                    fmt::format("Cannot unpack {}: it is cut short or damaged. Copy it again, once the program that "
                                "writes it has ended.",
                                packed));
}

}  // namespace

std::unique_ptr<PrivateFolder> unpack_dumps(debugger::Target& target) {
    std::unique_ptr<PrivateFolder> folder;
    for (std::string* const dump : {&target.core_file, &target.host_core_file}) {
        const std::string path = resolve_path(*dump, target);
        if (dump->empty() || read_file(path, 2) != "\x1f\x8b") continue;
        if (!folder) folder = std::make_unique<PrivateFolder>();
        *dump = *folder / (dump == &target.core_file ? "unpacked-dump" : "unpacked-second-dump");
        gunzip(path, *dump);
    }
    return folder;
}

void require_finished_dump(const std::string& path, std::string_view how_to_avoid) {
    const Elf64_Ehdr header = backend::ElfFile(path).header().value_or(Elf64_Ehdr{});
    const std::uint64_t needed = header.e_shoff + (std::uint64_t{header.e_shnum} * header.e_shentsize);
    const std::uintmax_t size = std::filesystem::file_size(path);
    if (size >= needed) return;
    throw Error(ErrorId::launch_failed,
                fmt::format("The dump {} is unfinished: it has {} of its {} bytes, so no debugger can open it. {}",
                            path, size, needed, how_to_avoid));
}

}  // namespace gpudap::session
