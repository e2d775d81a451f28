#include "probes/cubin_in_debugger.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <map>
#include <sstream>
#include <utility>

#include "backend/cuda/probes/code/cubin.hpp"
#include "probes/kernels.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {
namespace {

struct LoadedCubin {
    std::string bytes;
    /// The keys are addresses.
    std::map<std::uint64_t, std::string> functions;
};

/// Every function of a cubin starts at 0, which the debugger cannot tell apart. This gives each an address, as the
/// driver does before the debugger sees a module.
LoadedCubin as_loaded(const std::string& bytes) {
    const probes::Cubin cubin(bytes);
    LoadedCubin loaded{bytes, {{0, "nowhere"}}};
    const auto offset_of = [&cubin](std::string_view section) {
        return static_cast<std::size_t>(cubin.section(section).data() - cubin.bytes().data());
    };
    const auto put = [&loaded](std::size_t offset, std::uint64_t word) {
        loaded.bytes.replace(offset, sizeof word, bytes_of(word));
    };
    const auto header = probes::record_at<Elf64_Ehdr>(bytes, 0);
    std::map<std::string_view, std::uint64_t> addresses;
    // The sections of data stay at 0.
    std::uint64_t next = 0x10000000;
    for (std::size_t at = 0; at < cubin.section(".symtab").size(); at += sizeof(Elf64_Sym)) {
        const auto symbol = probes::record_at<Elf64_Sym>(cubin.section(".symtab"), at);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        const std::uint64_t address = std::exchange(next, next + symbol.st_size);
        put(offset_of(".symtab") + at + offsetof(Elf64_Sym, st_value), address);
        put(header.e_shoff + (symbol.st_shndx * sizeof(Elf64_Shdr)) + offsetof(Elf64_Shdr, sh_addr), address);
        addresses[loaded.functions[address] = &bytes[offset_of(".strtab") + symbol.st_name]] = address;
    }
    for (const char* const section : {".debug_info", ".debug_line", ".debug_loc"}) {
        for (const auto& [offset, symbol, addend] : cubin.relocations(section)) {
            if (addresses.contains(symbol->name)) put(offset_of(section) + offset, addresses[symbol->name] + addend);
        }
    }
    return loaded;
}

}  // namespace

std::string code_place(std::string_view function, std::uint64_t address) {
    return fmt::format("{}+{:#x}", function, address);
}

std::vector<std::string> ask_cuda_gdb(const std::string& cubin, const std::vector<std::string>& commands) {
    const TemporaryFolder folder;
    write_text(folder / "module.cubin", as_loaded(cubin).bytes);
    std::vector<std::string> arguments{need_cuda_gdb(), "-nx", "-batch", folder / "module.cubin"};
    for (const std::string& command : commands) arguments.insert(arguments.end(), {"-ex", command, "-ex", "echo \\f"});
    std::istringstream output(run(arguments).output);
    std::vector<std::string> answers(commands.size());
    for (std::string& answer : answers) std::getline(output, answer, '\f');
    return answers;
}

std::vector<CodePlaces> debuggers_places(const std::string& cubin, const std::vector<std::string>& locations) {
    std::vector<std::string> commands;
    for (const std::string& location : locations)
        commands.insert(commands.end(), {"delete", "break " + location, "info breakpoints"});
    const std::vector<std::string> answers = ask_cuda_gdb(cubin, commands);
    const LoadedCubin loaded = as_loaded(cubin);
    // With a GPU or a core dump, the debugger moves a breakpoint from a function's start to its second line.
    const probes::Cubin original(cubin);
    std::map<std::string_view, std::uint64_t> second_lines;
    for (const probes::Cubin::LineRow& row : original.source_lines().rows) {
        if (row.address != 0) second_lines.try_emplace(row.function, row.address);
    }
    std::vector<CodePlaces> places(locations.size());
    for (std::size_t index = 0; index < locations.size(); ++index) {
        for (const std::string_view word : probes::words_of(answers[(3 * index) + 2])) {
            if (!word.starts_with("0x")) continue;
            const std::uint64_t address = probes::integer_in(word).value_or(0);
            const auto& [start, function] = *std::prev(loaded.functions.upper_bound(address));
            places[index].insert(code_place(function, address == start ? second_lines[function] : address - start));
        }
    }
    return places;
}

}  // namespace gpudap::test
