#include "backend/helper/follower/static_tls.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <charconv>

#include "backend/helper/follower/job.hpp"
#include "backend/helper/libraries.hpp"

namespace gpudap::backend::follower {
namespace {

using helper::as_pointer;

constexpr std::string_view room_setting = "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=";
constexpr std::string_view our_mark = ":gpu-dap=1";
/// glibc has a little more than this to spare, of which libraries that are loaded later need some.
constexpr std::size_t spare_tls_bytes = 1024;

std::span<char*> first_arguments;
std::span<char*> first_environment;
std::size_t granted_tls_bytes = 0;
std::size_t needed_tls_bytes = 0;

std::size_t room_set_in(std::string_view entry) {
    constexpr std::string_view name = "optional_static_tls=";
    std::size_t bytes = 0;
    const std::size_t at = entry.starts_with("GLIBC_TUNABLES=") ? entry.find(name) : std::string_view::npos;
    if (at == std::string_view::npos) return 0;
    entry.remove_prefix(at + name.size());
    for (; !entry.empty() && entry.front() >= '0' && entry.front() <= '9'; entry.remove_prefix(1))
        bytes = (bytes * 10) + static_cast<std::size_t>(entry.front() - '0');
    return bytes;
}

/// A library's header is at its base, unless it was linked for a fixed address, as some kernels' vDSO is.
std::size_t tls_size_of(const link_map& library) {
    constexpr helper::Word largest_library = helper::Word{1} << 34;
    if (library.l_addr == 0 || helper::as_word(library.l_ld) - library.l_addr > largest_library) return 0;
    const auto& header = *as_pointer<Elf64_Ehdr>(library.l_addr);
    for (const Elf64_Phdr& segment :
         std::span(as_pointer<Elf64_Phdr>(library.l_addr + header.e_phoff), header.e_phnum)) {
        if (segment.p_type == PT_TLS) return segment.p_memsz + segment.p_align;
    }
    return 0;
}

bool needs_static_tls(const link_map& library, const link_map& program) {
    for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_FLAGS && (entry->d_un.d_val & DF_STATIC_TLS) != 0) return true;
    }
    // A program always reaches a library's variable at a fixed offset.
    const helper::ExportedNames names(program);
    return std::ranges::any_of(helper::symbols_of(program), [&](const Elf64_Sym& symbol) {
        return ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_shndx == SHN_UNDEF &&
               helper::find_symbol(library, names.of_any(symbol)) != 0;
    });
}

/// The helper for probes has taken itself out of the list by now, but the kernel's copy follows the arguments.
char* first_list_of_auditors() {
    char* text = first_arguments.back();
    do {
        text += std::string_view(text).size() + 1;
    } while (!std::string_view(text).starts_with("LD_AUDIT="));
    return text;
}

void start_again() {
    std::array<char, 4096> path{};
    helper::system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path.data(), path.size() - 1);
    // A loader that was run by hand has taken its own arguments away.
    if (helper::last_part_of(path.data()).starts_with("ld-")) return;
    auto* const entries =
        as_pointer<char*>(helper::as_word(helper::allocate((first_environment.size() + 2) * sizeof(char*)).data()));
    if (entries == nullptr) return;
    std::size_t users_room = spare_tls_bytes;
    char** end = entries;
    for (char* const entry : first_environment) {
        users_room = std::max(users_room, room_set_in(entry));
        *end++ = std::string_view(entry).starts_with("LD_AUDIT=") ? first_list_of_auditors() : entry;
    }
    std::array<char, 96> setting{};
    char* const number = std::ranges::copy(room_setting, setting.data()).out;
    std::ranges::copy(our_mark, std::to_chars(number, number + 20, needed_tls_bytes + users_room).ptr);
    *end = setting.data();
    helper::system_call(SYS_execve, path.data(), first_arguments.data(), entries);
}

}  // namespace

void note_start(int argument_count, char** arguments, char** environment) {
    std::size_t count = 0;
    while (environment[count] != nullptr) ++count;
    first_arguments = {arguments, static_cast<std::size_t>(argument_count)};
    first_environment = {environment, count};
    if (count < 2 || !std::string_view(first_environment.back()).ends_with(our_mark)) return;
    granted_tls_bytes = room_set_in(first_environment.back());
    // The room comes out of each thread's stack, so the children must not inherit the setting. Its place stays filled,
    // since some runtimes look for the kernel's data just after the last one.
    for (char* const entry : first_environment) {
        if (entry == job_entries().job) first_environment.back() = entry;
    }
}

void make_room_for_tls(const link_map& library, const link_map& program) {
    const std::size_t size = tls_size_of(library);
    if (size == 0 || !needs_static_tls(library, program)) return;
    needed_tls_bytes += size;
    const bool can_start = !first_arguments.empty() && !job_entries().auditors.empty();
    if (can_start && needed_tls_bytes > std::max(granted_tls_bytes, spare_tls_bytes)) start_again();
}

}  // namespace gpudap::backend::follower
