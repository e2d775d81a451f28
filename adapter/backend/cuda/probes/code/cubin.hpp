#pragma once

#include <libelf.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend::probes {

/// The compiler's own variables hold text, which nothing writes to.
inline bool is_compilers_variable(std::string_view name) {
    return name.starts_with('$') || name.starts_with("__unnamed_");
}

/// A cubin is an ELF file of machine code for one GPU architecture. One that is damaged is refused.
class Cubin {
public:
    struct Symbol {
        std::string_view name;
        std::uint64_t size = 0;
        bool is_kernel = false;
        std::uint64_t value = 0;
        /// This is empty unless the symbol is a variable.
        std::string_view section;
    };
    /// The loader fills in the bytes at `offset` with the address of the symbol, plus `addend`.
    struct Relocation {
        std::uint64_t offset = 0;
        const Symbol* symbol = nullptr;
        std::uint64_t addend = 0;
    };
    /// The code of a line starts so far into its function.
    struct LineRow {
        std::string_view function;
        std::uint64_t address = 0;
        int line = 0;
        std::size_t file = 0;
        /// In optimised code, a line of an inlined function has that function's symbol, and the row of its call.
        std::string inlined_function;
        std::optional<std::size_t> call;
    };
    struct LineTable {
        /// The debug information knows a file by its number.
        std::map<std::size_t, std::string> files;
        /// The rows of each function come in the order of their addresses.
        std::vector<LineRow> rows;
    };

    /// A kernel's registers and stack cover the functions that it calls.
    struct Needs {
        bool is_kernel = false;
        int registers = 0;
        int frame_bytes = 0;
        /// This is negative if a recursion leaves it open.
        int stack_bytes = 0;
    };

    explicit Cubin(std::string bytes);
    Cubin(const Cubin&) = delete;
    Cubin& operator=(const Cubin&) = delete;

    const std::string& bytes() const { return bytes_; }
    /// This is 90 for sm_90.
    int architecture() const { return architecture_; }
    std::vector<std::string_view> section_names() const;
    /// The size counts also where the file holds no content for the section, and is 0 if there is none.
    std::uint64_t section_size(std::string_view name) const;
    /// The content is empty if there is no such section.
    std::string_view section(std::string_view name) const;
    /// This names the first section that holds the text of PTX, and is empty if none does.
    std::string_view ptx_section() const;
    /// Separable code (-rdc) has a section of PTX for each object, with a number in its name.
    bool is_separable() const { return ptx_section().starts_with(".nv_debug_ptx_txt."); }
    std::size_t count_objects() const;
    /// The code was built with -G.
    bool has_variables() const;
    /// This tells whether the function's code holds the address of the symbol.
    bool refers_to(std::string_view function, std::string_view symbol) const;
    bool has_symbol(std::string_view name) const;
    const std::vector<Symbol>& symbols() const { return symbols_; }
    /// These list the program's own variables in global memory, and in the bank of constants.
    std::vector<std::string_view> global_variables() const { return variables_in(".nv.global"); }
    std::vector<std::string_view> constant_variables() const { return variables_in(".nv.constant3"); }
    /// They come in the order of their offsets.
    std::vector<Relocation> relocations(std::string_view section_name) const;

    /// Each of these is the 4 bytes that tell the driver the offset of one of the function's exits.
    std::vector<std::string_view> exit_entries(std::string_view function) const;

    LineTable source_lines() const { return read_lines(".debug_line"); }
    LineTable ptx_lines() const { return read_lines(".nv_debug_line_sass"); }

    /// The keys are the names of functions.
    std::map<std::string_view, Needs> needs() const;
    struct Parameter {
        /// The address is in the bank of parameters.
        std::uint64_t address = 0;
        std::uint64_t size = 0;
    };
    /// The keys count the kernel's parameters from 0.
    std::map<std::size_t, Parameter> parameters(std::string_view kernel) const;

private:
    struct Section {
        std::string_view content;
        std::uint64_t size = 0;
    };

    void read_sections();
    void read_symbols();
    std::vector<std::string_view> variables_in(std::string_view sections) const;
    const Symbol& symbol_at(std::uint64_t index) const;
    LineTable read_lines(std::string_view section_name) const;

    std::string bytes_;
    std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
    int architecture_ = 0;
    std::map<std::string_view, Section> sections_;
    std::vector<std::string_view> names_by_index_{""};
    std::vector<Symbol> symbols_;
};

}  // namespace gpudap::backend::probes
