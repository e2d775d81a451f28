// PTX is the assembly language that CUDA's compilers write. This reads as much of it as is needed to add to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend::probes {

struct PtxSourceLine {
    /// This is a key of `PtxModule::files`.
    int file = 0;
    int line = 0;

    bool operator==(const PtxSourceLine&) const = default;
};

/// This is one `.loc` directive.
struct PtxLocation {
    /// The adapter has had to guess some lines of optimised code.
    enum class Trust : std::uint8_t { sure, one_of_several, lost, lost_with_ptx_missing };
    /// The assembler ignores columns, so those past this one can say which kind of guess a line is.
    static constexpr int last_true_column = 65532;

    std::string_view directive;
    PtxSourceLine source;
    /// In optimised code, this is the index of the location at which the function was inlined.
    std::optional<std::size_t> call;
    int column = 0;
    /// This is the label of that function's name.
    std::string_view function;

    Trust trust() const {
        const int mark = column - last_true_column;
        return mark > 0 && mark <= static_cast<int>(Trust::lost_with_ptx_missing) ? static_cast<Trust>(mark)
                                                                                  : Trust::sure;
    }
};

struct PtxInstruction {
    /// The text leaves out the semicolon.
    std::string_view text;
    /// Code that is put at this offset runs just before the instruction, whichever way leads there.
    std::size_t insertion_offset = 0;
    PtxSourceLine source;
    /// This is an index into the module's locations.
    std::optional<std::size_t> location;
    /// The compiler has given it no line, so its source and its location are those of an earlier instruction.
    bool has_line_zero = false;
};

struct InstructionParts {
    /// The guard is empty, or is a predicate such as "%p1" or "!%p1".
    std::string_view guard;
    /// The opcode includes its modifiers, as in "mul.lo.s32".
    std::string_view opcode;
    std::vector<std::string_view> operands;

    /// This is the guard without its negation.
    std::string_view predicate() const { return guard.substr(guard.starts_with('!') ? 1 : 0); }
    /// This is the opcode without its modifiers.
    std::string_view name() const { return opcode.substr(0, opcode.find('.')); }
    /// The first operand is written.
    bool has_result() const;
    /// These split the operands into words, which include names and literals as well as registers.
    std::vector<std::string_view> written_words() const;
    std::vector<std::string_view> read_words() const;
    /// An operand in brackets starts with this register.
    bool has_address_in(std::string_view register_name) const;
    bool writes_shared_memory() const;
    bool writes_outside_block() const;
    /// A call names its function, or a register that points to one, after its result.
    std::string_view callee() const { return operands.at(operands.at(0).starts_with('(') ? 1 : 0); }
};
InstructionParts split_instruction(std::string_view text);
/// This gives what stands between the braces of a vector operand, and any other operand by itself.
std::vector<std::string_view> elements_of(std::string_view operand);
/// This splits "mul.lo.s32" into "mul", "lo" and "s32".
std::vector<std::string_view> parts_of_opcode(std::string_view opcode);
bool is_of_floats(std::string_view opcode);

/// A symbol is a variable in memory, or a function's parameter.
struct PtxSymbol {
    std::string_view name;
    /// The space is "global", "const", "shared", "local" or "param".
    std::string_view space;
    /// The size is in bytes, and is 0 for an array that has none, such as dynamic shared memory.
    std::uint64_t size = 0;
    std::uint64_t alignment = 1;
    /// This is the index of the function that declares the symbol, if one does.
    std::optional<std::size_t> function;
};

struct PtxFunction {
    std::string_view name;
    bool is_kernel = false;
    std::vector<std::string_view> parameters;
    /// The body runs from its opening brace to its closing one.
    std::string_view body;
    /// The prologue has this line, and may have no instruction.
    PtxSourceLine heading;
    /// These are indices of instructions, and the end is not included.
    std::size_t first = 0;
    std::size_t end = 0;
    /// This gives the bits of each register, with 1 for a predicate. A numbered range is under its prefix and a `<`.
    std::map<std::string_view, int> registers;
    /// Blocks of inline assembly declare these for themselves. One that has several widths has 0.
    std::map<std::string_view, int> inner_registers;

    /// The result is 0 if the function declares no such register.
    int bits_of_register(std::string_view register_name) const;
    /// This knows the inner registers too.
    int bits_of_any_register(std::string_view register_name) const;
};

struct PtxLabel {
    std::string_view name;
    /// This is the index of the instruction that follows the label.
    std::size_t instruction = 0;
};

/// All views point into `text`, in which comments have become spaces. Text that cannot be read is refused.
struct PtxModule {
    explicit PtxModule(std::string source);
    PtxModule(const PtxModule&) = delete;
    PtxModule& operator=(const PtxModule&) = delete;

    std::size_t offset_of(std::string_view part) const { return static_cast<std::size_t>(part.data() - text.data()); }
    std::span<const PtxInstruction> instructions_of(const PtxFunction& function) const {
        return std::span(instructions).subspan(function.first, function.end - function.first);
    }
    const PtxSymbol* find_symbol(std::string_view name) const;
    /// The result is the index of the function that holds the instruction.
    std::size_t function_at(std::size_t instruction) const;
    /// A label or a branch comes just before the instruction.
    bool starts_block(std::size_t instruction) const;
    /// This gives the `.loc` directives of a location, after those of the calls that it was inlined by.
    std::string directives_of(std::optional<std::size_t> location) const;

    std::string text;
    double version = 0;
    /// The target is spelled as in "sm_90a", and its architecture is then 90.
    std::string_view target;
    int architecture = 0;
    /// The module was compiled with -G.
    bool is_debug = false;
    /// A declaration for the whole module can go at this offset.
    std::size_t declarations_offset = 0;

    std::vector<PtxFunction> functions;
    std::vector<PtxInstruction> instructions;
    std::vector<PtxLocation> locations;
    /// The labels are in the order of the text.
    std::vector<PtxLabel> labels;
    std::map<std::string_view, PtxSymbol> symbols;
    std::map<int, std::string> files;
    /// This holds the directives between the braces of each `.section`.
    std::map<std::string_view, std::string_view> sections;
};

/// The words are split at spaces and at punctuation, and keep their leading `.`, `%` or `$`.
std::vector<std::string_view> words_of(std::string_view text);
/// This reads a decimal or hexadecimal number. A negative one wraps around.
std::optional<std::uint64_t> integer_in(std::string_view text);

}  // namespace gpudap::backend::probes
