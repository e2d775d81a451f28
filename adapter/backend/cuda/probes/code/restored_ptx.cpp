#include "backend/cuda/probes/code/restored_ptx.hpp"

#include <dwarf.h>

#include <algorithm>
#include <map>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/code/code_addresses.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/debug_info/dwarf.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr std::size_t address_size = 8;

/// A section is its bytes, but for the addresses, which are spelled as symbols or labels.
struct SymbolicSection {
    std::string bytes;
    std::map<std::size_t, std::string> addresses;
    /// The assembler crashes unless these offsets, of 4 bytes, are spelled with the section that they lead into.
    std::map<std::size_t, std::string> section_offsets;
};

std::string as_directives(const SymbolicSection& section) {
    std::string text = "\n";
    for (std::size_t at = 0; at < section.bytes.size();) {
        if (const auto address = section.addresses.find(at); address != section.addresses.end()) {
            text += ".b64 " + address->second + "\n";
            at += address_size;
        } else if (const auto offset = section.section_offsets.find(at); offset != section.section_offsets.end()) {
            text += ".b32 " + offset->second + "\n";
            at += sizeof(std::uint32_t);
        } else {
            text += fmt::format(".b8 {}\n", static_cast<unsigned char>(section.bytes[at++]));
        }
    }
    return text;
}

class PtxRestorer {
public:
    explicit PtxRestorer(const Cubin& cubin) : cubin_(cubin), module_(embedded_ptx(cubin)) {
        if (!module_.is_debug || cubin.section(".debug_info").empty()) refuse_optimised_code();
        const std::vector<std::optional<std::uint64_t>> addresses = code_addresses(module_, cubin);
        for (const PtxFunction& function : module_.functions) {
            Code& code = code_[function.name];
            code.function = &function;
            for (std::size_t each = function.first; each < function.end; ++each) {
                if (const std::optional<std::uint64_t> address = addresses[each])
                    code.starts.try_emplace(*address, each);
            }
        }
        for (const auto& [name, symbol] : module_.symbols) {
            if (symbol.function && name.starts_with("__local_depot"))
                code_[module_.functions[*symbol.function].name].depot = name;
        }
    }

    std::string restore() {
        const std::string files = restore_lines();
        std::map<std::string_view, SymbolicSection> sections;
        for (const auto& [name, emptied] : module_.sections) sections[name] = restore_section(name);
        restore_variables(sections[".debug_info"]);
        for (const auto& [name, emptied] : module_.sections)
            insertions_.emplace(module_.offset_of(emptied), as_directives(sections[name]));
        return with_insertions(module_.text, insertions_) + "\n" + files;
    }

private:
    struct Code {
        const PtxFunction* function = nullptr;
        /// This maps addresses to the instructions whose code starts there.
        std::map<std::uint64_t, std::size_t> starts;
        /// The depot holds those of the function's variables that are in memory.
        std::string_view depot;
    };

    /// The first parts of a call may have become no code, and a probe must not come between its parts.
    std::size_t offset_before(std::size_t instruction) const {
        const auto passes_argument = [](std::string_view text) {
            return text.starts_with("st.param") && text.find("func_retval") == std::string_view::npos;
        };
        while (instruction > 0 && passes_argument(module_.instructions[instruction - 1].text)) --instruction;
        return module_.instructions[instruction].insertion_offset;
    }

    /// The result declares the source files.
    std::string restore_lines() {
        const Cubin::LineTable table = cubin_.source_lines();
        for (const Cubin::LineRow& row : table.rows) {
            const auto code = code_.find(row.function);
            if (code == code_.end()) continue;
            const PtxFunction& function = *code->second.function;
            const auto start = code->second.starts.lower_bound(row.address);
            if (row.address != 0 && start == code->second.starts.end()) continue;
            const std::size_t offset =
                row.address == 0 ? module_.offset_of(function.body) + 1 : offset_before(start->second);
            insertions_.emplace(offset, fmt::format("\n.loc {} {} 0\n", row.file, row.line));
        }
        // The assembler has kept the escapes that the compiler wrote in each path.
        std::string declarations;
        for (const auto& [number, path] : table.files) declarations += fmt::format(".file {} \"{}\"\n", number, path);
        return declarations;
    }

    /// The compiler's own labels are still in the text. A new one could split a block, and so change the code.
    std::string label_at(const Code& code, std::uint64_t address, std::uint64_t function_size) {
        const PtxFunction& function = *code.function;
        const std::size_t body = module_.offset_of(function.body);
        const auto offset_of = [this](const PtxLabel& label) { return module_.offset_of(label.name); };
        const auto first = std::ranges::lower_bound(module_.labels, body, {}, offset_of);
        const auto last = std::ranges::lower_bound(module_.labels, body + function.body.size(), {}, offset_of);
        if (first == last) refuse("its PTX lacks the labels that its debug information needs");
        if (address == 0) return std::string(first->name);
        if (address >= function_size) return std::string(std::prev(last)->name);

        const auto start = code.starts.lower_bound(address);
        const std::size_t next = start == code.starts.end() ? function.end : start->second;
        const std::size_t earliest = start == code.starts.begin() ? function.first : std::prev(start)->second + 1;
        const auto from = std::ranges::lower_bound(first, last, earliest, {}, &PtxLabel::instruction);
        const auto to = std::ranges::upper_bound(first, last, next, {}, &PtxLabel::instruction);
        for (auto label = to; label > from; --label) {
            if (std::prev(label)->name.starts_with("$L__tmp")) return std::string(std::prev(label)->name);
        }
        if (next == function.end) return std::string(std::prev(last)->name);
        std::string name = fmt::format("$L__restored{}", insertions_.size());
        insertions_.emplace(module_.instructions[next].insertion_offset, name + ":\n");
        return name;
    }

    /// The assembler has replaced the depot's address by one from the frame base, padded to the same length. That would
    /// be wrong once the frame has grown.
    static void restore_depot(SymbolicSection& section, std::size_t start, std::size_t end, std::string_view depot) {
        const std::string padding(4, static_cast<char>(DW_OP_nop));
        for (std::size_t at = start; !depot.empty() && at + 1 + address_size <= end; ++at) {
            if (section.bytes[at] != static_cast<char>(DW_OP_fbreg)) continue;
            if (!std::string_view(section.bytes).substr(at + 1, address_size).ends_with(padding)) continue;
            section.bytes[at] = DW_OP_addr;
            section.addresses[at + 1] = depot;
            at += address_size;
        }
    }

    SymbolicSection restore_section(std::string_view name) {
        SymbolicSection section{std::string(cubin_.section(name))};
        const std::vector<Cubin::Relocation> relocations = cubin_.relocations(name);
        const auto end_of = [&](std::size_t index) {
            return index + 1 < relocations.size() ? std::min(relocations[index + 1].offset, section.bytes.size())
                                                  : section.bytes.size();
        };
        std::string_view depot;
        for (std::size_t index = 0; index < relocations.size(); ++index) {
            const auto& [offset, symbol, addend] = relocations[index];
            if (symbol->name.starts_with(".debug_")) {
                section.section_offsets[offset] =
                    fmt::format("{}+{}", symbol->name, static_cast<std::uint32_t>(addend));
                restore_depot(section, offset + sizeof(std::uint32_t), end_of(index), depot);
                continue;
            }
            part_of(section.bytes, offset, address_size);
            if (const auto code = code_.find(symbol->name); code != code_.end()) {
                section.addresses[offset] = label_at(code->second, addend, symbol->size);
                depot = code->second.depot;
            } else if (const PtxSymbol* const variable = module_.find_symbol(symbol->name)) {
                // The assembler adds the size of the reserved shared memory by itself.
                const bool has_offset = addend != 0 && variable->space != "shared";
                section.addresses[offset] =
                    fmt::format("{}{}", symbol->name, has_offset ? fmt::format("+{}", addend) : "");
            } else {
                refuse("its debug information names '{}', which its PTX lacks", symbol->name);
            }
            restore_depot(section, offset + address_size, end_of(index), depot);
        }
        return section;
    }

    /// Parameters and shared variables have fixed addresses, so no relocation names them.
    std::string_view symbol_of_variable(Dwarf_Die die, std::string_view function, std::uint64_t address) const {
        constexpr std::uint64_t parameter_class = 7;
        constexpr std::uint64_t shared_class = 8;
        const std::optional<std::uint64_t> address_class = number_attribute(die, DW_AT_address_class);
        if (address_class == shared_class) {
            const std::string_view mangled = text_attribute(die, DW_AT_MIPS_linkage_name);
            const PtxSymbol* const symbol =
                module_.find_symbol(mangled.empty() ? text_attribute(die, DW_AT_name) : mangled);
            return symbol != nullptr && symbol->space == "shared" ? symbol->name : "";
        }
        const auto code = code_.find(function);
        if (address_class != parameter_class || code == code_.end()) return {};
        std::map<std::uint64_t, std::size_t> parameters;
        for (const auto& [index, parameter] : cubin_.parameters(function)) parameters[parameter.address] = index;
        const auto found = parameters.find(address);
        const std::vector<std::string_view>& names = code->second.function->parameters;
        return found != parameters.end() && found->second < names.size() ? names[found->second] : "";
    }

    void restore_variables_in(Dwarf_Die parent, std::string_view function, const DwarfImage& image,
                              SymbolicSection& info) const {
        for (Dwarf_Die die : children_of(parent)) {
            Dwarf_Attribute location{};
            Dwarf_Block block{};
            if (dwarf_attr(&die, DW_AT_location, &location) != nullptr && dwarf_whatform(&location) == DW_FORM_data4) {
                const std::size_t offset = image.offset_in(".debug_info", location.valp);
                info.section_offsets.try_emplace(
                    offset, fmt::format(".debug_loc+{}", record_at<std::uint32_t>(info.bytes, offset)));
            }
            if (location.valp != nullptr && dwarf_formblock(&location, &block) == 0 && block.length > address_size &&
                block.data[0] == DW_OP_addr) {
                const std::size_t offset = image.offset_in(".debug_info", block.data) + 1;
                const std::string_view symbol =
                    symbol_of_variable(die, function, record_at<std::uint64_t>(info.bytes, offset));
                if (!symbol.empty()) info.addresses.try_emplace(offset, symbol);
            }
            const bool is_function = dwarf_tag(&die) == DW_TAG_subprogram;
            const std::string_view mangled = is_function ? text_attribute(die, DW_AT_MIPS_linkage_name) : function;
            restore_variables_in(die, mangled.empty() ? text_attribute(die, DW_AT_name) : mangled, image, info);
        }
    }

    void restore_variables(SymbolicSection& info) const {
        DwarfSections sections;
        for (const char* const name : {".debug_info", ".debug_abbrev", ".debug_str"})
            sections[name] = cubin_.section(name);
        const DwarfImage image(sections);
        for (const Dwarf_Die& unit : image.units()) restore_variables_in(unit, {}, image, info);
    }

    const Cubin& cubin_;
    const PtxModule module_;
    std::map<std::string_view, Code> code_;
    Insertions insertions_;
};

}  // namespace

std::string embedded_ptx(const Cubin& cubin) {
    if (cubin.ptx_section().empty()) refuse_optimised_code();
    std::string text(cubin.section(cubin.ptx_section()));
    std::ranges::replace(text, '\0', '\n');
    return text;
}

std::string restored_ptx(const Cubin& cubin) {
    return PtxRestorer(cubin).restore();
}

}  // namespace gpudap::backend::probes
