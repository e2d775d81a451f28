#include "backend/cuda/probes/code/cubin.hpp"

#include <gelf.h>

#include <algorithm>
#include <utility>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/debug_info/dwarf.hpp"

namespace gpudap::backend::probes {
namespace {

/// These number the attributes of the `.nv.info` sections. `cuobjdump -elf` prints their names.
enum class Attribute : std::uint8_t {
    none = 0,
    parameter_bank = 0x0a,
    frame_size = 0x11,
    stack_size = 0x12,
    parameter = 0x17,
    exit_offsets = 0x1c,
    register_count = 0x2f,
    large_parameter = 0x45,
};

struct AttributeHeader {
    /// In any other format, `size` holds the value itself.
    static constexpr std::uint8_t with_content = 4;

    std::uint8_t format;
    Attribute attribute;
    std::uint16_t size;
};

std::vector<std::string_view> attributes_in(std::string_view section, Attribute wanted) {
    std::vector<std::string_view> contents;
    for (std::size_t at = 0; at < section.size();) {
        const auto header = record_at<AttributeHeader>(section, at);
        const std::size_t size = header.format == AttributeHeader::with_content ? header.size : 0;
        if (header.attribute == wanted) contents.push_back(part_of(section, at + sizeof header, size));
        at += sizeof header + size;
    }
    return contents;
}

/// Every function of a cubin starts at 0, so each is given a range of addresses of its own to keep their lines apart.
constexpr int function_shift = 32;
constexpr unsigned kernel_flag = 0x10;

}  // namespace

Cubin::Cubin(std::string bytes) : bytes_(std::move(bytes)) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
    const Elf64_Ehdr* const header = elf64_getehdr(elf_.get());
    if (header == nullptr || header->e_machine != EM_CUDA) refuse("the GPU code is an ELF file but no cubin");
    // The architecture moved to the second byte of the flags with version 8.
    architecture_ = static_cast<int>((header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0)) & 0xff);
    read_sections();
    read_symbols();
}

void Cubin::read_sections() {
    std::size_t names = 0;
    elf_getshdrstrndx(elf_.get(), &names);
    for (Elf_Scn* each = elf_nextscn(elf_.get(), nullptr); each != nullptr; each = elf_nextscn(elf_.get(), each)) {
        GElf_Shdr copy{};
        const GElf_Shdr* const header = gelf_getshdr(each, &copy);
        const char* const name = header != nullptr ? elf_strptr(elf_.get(), names, header->sh_name) : nullptr;
        if (name == nullptr) refuse("the GPU code is cut short or damaged");
        // NVIDIA has types of its own for sections that take no room in the file.
        const bool is_in_file = header->sh_type != SHT_NOBITS && header->sh_offset <= bytes_.size();
        const std::string_view rest = std::string_view(bytes_).substr(is_in_file ? header->sh_offset : bytes_.size());
        sections_[name] = {rest.substr(0, header->sh_size), header->sh_size};
        names_by_index_.emplace_back(name);
    }
    if (sections_.empty()) refuse("the GPU code is cut short or damaged");
}

void Cubin::read_symbols() {
    const std::string_view table = section(".symtab");
    const std::string_view names = section(".strtab");
    for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Sym)) {
        const auto symbol = record_at<Elf64_Sym>(table, at);
        const std::string_view name = names.substr(std::min<std::size_t>(symbol.st_name, names.size()));
        const bool is_variable = ELF64_ST_TYPE(symbol.st_info) != STT_SECTION &&
                                 ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && symbol.st_shndx < names_by_index_.size();
        symbols_.push_back({name.substr(0, name.find('\0')), symbol.st_size, (symbol.st_other & kernel_flag) != 0,
                            symbol.st_value, is_variable ? names_by_index_[symbol.st_shndx] : ""});
    }
}

std::vector<std::string_view> Cubin::variables_in(std::string_view sections) const {
    std::vector<std::string_view> names;
    for (const Symbol& each : symbols_) {
        if (each.section.starts_with(sections) && each.size > 0 && !is_compilers_variable(each.name))
            names.push_back(each.name);
    }
    return names;
}

const Cubin::Symbol& Cubin::symbol_at(std::uint64_t index) const {
    if (index >= symbols_.size()) refuse("the GPU code is cut short or damaged");
    return symbols_[index];
}

std::vector<std::string_view> Cubin::section_names() const {
    std::vector<std::string_view> names;
    names.reserve(sections_.size());
    for (const auto& [name, each] : sections_) names.push_back(name);
    return names;
}

std::uint64_t Cubin::section_size(std::string_view name) const {
    const auto found = sections_.find(name);
    return found == sections_.end() ? 0 : found->second.size;
}

std::string_view Cubin::ptx_section() const {
    constexpr std::string_view name = ".nv_debug_ptx_txt";
    const auto found = sections_.lower_bound(name);
    return found != sections_.end() && found->first.starts_with(name) ? found->first : "";
}

std::size_t Cubin::count_objects() const {
    return std::ranges::count_if(sections_,
                                 [](const auto& each) { return each.first.starts_with(".nv_debug_ptx_txt"); });
}

bool Cubin::has_variables() const {
    return std::ranges::any_of(sections_,
                               [](const auto& each) { return each.first.starts_with(".nv_debug_info_reg_sass"); });
}

bool Cubin::has_symbol(std::string_view name) const {
    return std::ranges::count(symbols_, name, &Symbol::name) > 0;
}

bool Cubin::refers_to(std::string_view function, std::string_view symbol) const {
    return std::ranges::any_of(relocations(fmt::format(".text.{}", function)),
                               [symbol](const Relocation& each) { return each.symbol->name == symbol; });
}

std::string_view Cubin::section(std::string_view name) const {
    const auto found = sections_.find(name);
    return found == sections_.end() ? std::string_view() : found->second.content;
}

std::vector<Cubin::Relocation> Cubin::relocations(std::string_view section_name) const {
    std::vector<Relocation> found;
    const std::string_view with_addends = section(".rela" + std::string(section_name));
    for (std::size_t at = 0; at < with_addends.size(); at += sizeof(Elf64_Rela)) {
        const auto entry = record_at<Elf64_Rela>(with_addends, at);
        found.push_back(
            {entry.r_offset, &symbol_at(ELF64_R_SYM(entry.r_info)), static_cast<std::uint64_t>(entry.r_addend)});
    }
    const std::string_view without = section(".rel" + std::string(section_name));
    for (std::size_t at = 0; at < without.size(); at += sizeof(Elf64_Rel)) {
        const auto entry = record_at<Elf64_Rel>(without, at);
        const Symbol& symbol = symbol_at(ELF64_R_SYM(entry.r_info));
        // In the debugger's copy of a loaded module, the symbol has its real address, and that has been added in.
        const std::uint64_t added = symbol.value > UINT32_MAX ? symbol.value : 0;
        found.push_back(
            {entry.r_offset, &symbol, record_at<std::uint64_t>(section(section_name), entry.r_offset) - added});
    }
    std::ranges::sort(found, {}, &Relocation::offset);
    return found;
}

Cubin::LineTable Cubin::read_lines(std::string_view section_name) const {
    std::string table(section(section_name));
    if (table.empty()) return {};
    for (const Relocation& each : relocations(section_name)) {
        const auto symbol = static_cast<std::uint64_t>(each.symbol - symbols_.data());
        const std::string address = bytes_of((symbol << function_shift) + each.addend);
        table.replace(each.offset, part_of(table, each.offset, address.size()).size(), address);
    }
    const DwarfImage image(DwarfSections{{".debug_line", table}, {".debug_str", std::string(section(".debug_str"))}});
    LineTable found;
    Dwarf_Files* files = nullptr;
    std::size_t file_count = 0;
    Dwarf_CU* unit = nullptr;
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    for (Dwarf_Off at = 0; at < table.size();) {
        if (dwarf_next_lines(image.get(), at, &at, &unit, &files, &file_count, &lines, &count) != 0)
            refuse("its table of lines cannot be read: {}", dwarf_errmsg(-1));
        // Separable code has a table for each object, and each numbers its own files.
        const std::size_t files_before = found.files.size();
        for (std::size_t file = 1; file < file_count; ++file)
            found.files[files_before + file] = dwarf_filesrc(files, file, nullptr, nullptr);
        std::map<const Dwarf_Line*, std::size_t> index_of;
        std::size_t first_of_sequence = found.rows.size();
        for (std::size_t index = 0; index < count; ++index) {
            Dwarf_Line* const line = dwarf_onesrcline(lines, index);
            index_of[line] = index;
            Dwarf_Addr address = 0;
            int number = 0;
            std::size_t file = 0;
            bool is_end = false;
            dwarf_lineaddr(line, &address);
            dwarf_lineno(line, &number);
            dwarf_lineendsequence(line, &is_end);
            dwarf_line_file(line, &files, &file);
            const std::string_view function = symbol_at(address >> function_shift).name;
            if (is_end || (!found.rows.empty() && found.rows.back().function != function))
                first_of_sequence = found.rows.size();
            if (is_end) continue;
            const char* const inlined = dwarf_linefunctionname(image.get(), line);
            found.rows.push_back({function, static_cast<std::uint32_t>(address), number, files_before + file,
                                  inlined != nullptr ? inlined : ""});
            // ptxas counts the row of the call from the start of the sequence, and libdw from that of the table.
            const auto call = index_of.find(dwarf_linecontext(lines, line));
            if (call != index_of.end() && first_of_sequence + call->second + 1 < found.rows.size())
                found.rows.back().call = first_of_sequence + call->second;
        }
    }
    return found;
}

std::map<std::string_view, Cubin::Needs> Cubin::needs() const {
    std::map<std::string_view, Needs> found;
    const auto read = [&](Attribute attribute, int Needs::* field) {
        for (const std::string_view content : attributes_in(section(".nv.info"), attribute)) {
            const Symbol& function = symbol_at(record_at<std::uint32_t>(content, 0));
            found[function.name].is_kernel = function.is_kernel;
            found[function.name].*field = record_at<int>(content, 4);
        }
    };
    read(Attribute::register_count, &Needs::registers);
    read(Attribute::frame_size, &Needs::frame_bytes);
    read(Attribute::stack_size, &Needs::stack_bytes);
    return found;
}

std::vector<std::string_view> Cubin::exit_entries(std::string_view function) const {
    constexpr std::size_t size = sizeof(std::uint32_t);
    std::vector<std::string_view> entries;
    for (const std::string_view list :
         attributes_in(section(".nv.info." + std::string(function)), Attribute::exit_offsets)) {
        for (std::size_t at = 0; at + size <= list.size(); at += size) entries.push_back(list.substr(at, size));
    }
    return entries;
}

std::map<std::size_t, Cubin::Parameter> Cubin::parameters(std::string_view kernel) const {
    const std::string_view info = section(".nv.info." + std::string(kernel));
    std::map<std::size_t, Parameter> found;
    for (const std::string_view bank : attributes_in(info, Attribute::parameter_bank)) {
        const std::uint64_t start = record_at<std::uint16_t>(bank, 4);
        for (const Attribute kind : {Attribute::parameter, Attribute::large_parameter}) {
            for (const std::string_view parameter : attributes_in(info, kind)) {
                const auto bits = record_at<std::uint32_t>(parameter, 8);
                found[record_at<std::uint16_t>(parameter, 4)] = {
                    start + record_at<std::uint16_t>(parameter, 6),
                    kind == Attribute::parameter ? bits >> 18 : bits & 0xffff};
            }
        }
    }
    return found;
}

}  // namespace gpudap::backend::probes
