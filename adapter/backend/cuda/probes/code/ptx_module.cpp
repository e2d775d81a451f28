#include "backend/cuda/probes/code/ptx_module.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <utility>

#include "backend/cuda/probes/code/ptx_version.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "backend/labelled_text.hpp"
#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::size_t nowhere = std::string_view::npos;

bool is_word_character(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%' || c == '.';
}

/// Line breaks stay, because the assembler's own tables count lines.
void blank_out_comments(std::string& text) {
    for (std::size_t at = text.find_first_of("/\""); at != nowhere; at = text.find_first_of("/\"", at)) {
        std::size_t end = at + 1;
        if (text[at] == '"') {
            if (!mi::unquote(text, at)) ++at;
            continue;
        }
        if (text.compare(at, 2, "//") == 0) end = std::min(text.find('\n', at), text.size());
        if (text.compare(at, 2, "/*") == 0) end = std::min(text.find("*/", at + 2), text.size() - 2) + 2;
        if (end > at + 1) std::replace_if(&text[at], &text[end], [](char c) { return c != '\n'; }, ' ');
        at = end;
    }
}

/// The result is 0 for a word that is no type, such as ".align".
int bits_of_type(std::string_view word) {
    if (word == ".pred") return 1;
    if (word == ".f16x2") return 32;
    if (word.size() < 3 || word[0] != '.' || std::string_view("bsuf").find(word[1]) == nowhere) return 0;
    return mi::to_number<int>(word.substr(2)).value_or(0);
}

/// Blocks of inline assembly may declare one name both by itself and in a range.
int bits_in(const std::map<std::string_view, int>& registers, std::string_view name) {
    const auto own = registers.find(name);
    const auto range = registers.find(std::string(name.substr(0, name.find_last_not_of("0123456789") + 1)) + '<');
    if (own == registers.end()) return range == registers.end() ? 0 : range->second;
    return range == registers.end() || range->second == own->second ? own->second : 0;
}

/// This reads a declaration such as `.global .align 4 .b8 table[16] = {...}`.
std::optional<PtxSymbol> symbol_in(std::string_view declaration) {
    const std::vector<std::string_view> words = words_of(declaration.substr(0, declaration.find('=')));
    PtxSymbol symbol;
    for (const std::string_view word : words) {
        if (symbol.space.empty() && is_one_of(word, {".global", ".const", ".shared", ".local", ".param"})) {
            symbol.space = word.substr(1);
        } else if (bits_of_type(word) >= 8) {
            symbol.size = static_cast<std::uint64_t>(bits_of_type(word) / 8);
            symbol.alignment = std::max(symbol.alignment, symbol.size);
        } else if (const std::optional<std::uint64_t> number = integer_in(word)) {
            // An alignment after the type is that of what a pointer points to.
            if (!symbol.name.empty()) symbol.size *= *number;
            if (symbol.size == 0 && symbol.name.empty()) symbol.alignment = *number;
        } else if (word[0] != '.' && symbol.name.empty()) {
            symbol.name = word;
        }
    }
    if (symbol.space.empty() || symbol.name.empty()) return std::nullopt;
    if (declaration.find("[]") != nowhere) symbol.size = 0;
    return symbol;
}

/// Commas inside brackets of any kind do not count.
std::vector<std::string_view> split_at_commas(std::string_view text) {
    std::vector<std::string_view> parts;
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t at = 0; at <= text.size(); ++at) {
        const char c = at < text.size() ? text[at] : ',';
        if (c == '{' || c == '[' || c == '(') ++depth;
        if (c == '}' || c == ']' || c == ')') --depth;
        if (c != ',' || depth != 0) continue;
        if (const std::string_view part = mi::trim(text.substr(start, at - start)); !part.empty())
            parts.push_back(part);
        start = at + 1;
    }
    return parts;
}

class PtxReader {
public:
    explicit PtxReader(PtxModule& module) : module_(module), text_(module.text) {}

    void read_module() {
        while (skip_spaces()) {
            const std::string_view word = next_word();
            if (is_one_of(word, {".version", ".target", ".address_size", ".file"})) {
                read_line_directive(word, take_line());
            } else if (word == ".section") {
                const std::vector<std::string_view> heading = words_of(take_until("{"));
                module_.sections[heading.back()] = take_until("}");
            } else {
                read_declaration();
            }
        }
        if (module_.architecture == 0) refuse("the GPU code is neither a fatbin, a cubin nor PTX");
    }

private:
    bool skip_spaces() {
        at_ = std::min(text_.find_first_not_of(spaces, at_), text_.size());
        return at_ < text_.size();
    }

    std::string_view next_word() const {
        const std::string_view rest = text_.substr(at_);
        return rest.substr(0,
                           static_cast<std::size_t>(std::ranges::find_if_not(rest, is_word_character) - rest.begin()));
    }

    /// This also passes over the character that ends the text.
    std::string_view take_until(std::string_view endings) {
        const std::size_t end = text_.find_first_of(endings, at_);
        if (end == nowhere) refuse("the GPU code is neither a fatbin, a cubin nor whole PTX");
        const std::size_t start = std::exchange(at_, end + 1);
        return text_.substr(start, end - start);
    }

    std::string_view take_line() {
        const std::size_t start = std::exchange(at_, std::min(text_.find('\n', at_), text_.size()));
        return text_.substr(start, at_ - start);
    }

    void read_line_directive(std::string_view directive, std::string_view line) {
        const std::vector<std::string_view> words = words_of(line);
        if (words.size() < 2) return;
        if (directive == ".file") {
            std::size_t quote = std::min(line.find('"'), line.size());
            module_.files[mi::to_number<int>(words[1]).value_or(0)] = mi::unquote(line, quote).value_or("");
            return;
        }
        module_.declarations_offset = at_;
        if (directive != ".target" || !words[1].starts_with("sm_")) return;
        module_.target = words[1];
        const std::string_view digits = words[1].substr(3, words[1].find_first_not_of("0123456789", 3) - 3);
        module_.architecture = mi::to_number<int>(digits).value_or(0);
        module_.is_debug = std::ranges::count(words, "debug") > 0;
    }

    void declare(std::string_view declaration, std::optional<std::size_t> function) {
        std::optional<PtxSymbol> symbol = symbol_in(declaration);
        if (!symbol) return;
        symbol->function = function;
        module_.symbols.insert_or_assign(symbol->name, *symbol);
    }

    void read_declaration() {
        const std::size_t start = at_;
        std::string_view heading = take_until(";{=");
        // A `.pragma` among a function's directives has a semicolon of its own.
        while (text_[at_ - 1] == ';' && heading.find(".entry") != nowhere && mi::trim(heading).ends_with('"')) {
            take_until(";{");
            heading = text_.substr(start, at_ - 1 - start);
        }
        const char ending = text_[at_ - 1];
        if (ending == '{') read_function(heading);
        if (ending == '=') take_until(";");
        if (ending != '{' && std::ranges::count(words_of(heading), ".func") == 0 && heading.find(".entry") == nowhere)
            declare(heading, std::nullopt);
    }

    void read_heading(std::string_view heading, PtxFunction& function) {
        function.is_kernel = std::ranges::count(words_of(heading), ".entry") > 0;
        const std::string_view keyword = function.is_kernel ? ".entry" : ".func";
        if (heading.find(keyword) == nowhere) refuse("its PTX has a block that is no function");
        std::string_view rest = mi::trim(heading.substr(heading.find(keyword) + keyword.size()));
        // The function's attributes and its result come before its name.
        while ((rest.starts_with('(') || rest.starts_with('.')) && rest.find(')') != nowhere)
            rest = mi::trim(rest.substr(rest.find(')') + 1));
        function.name = rest.substr(0, rest.find_first_of("( \t\r\n"));
        rest = mi::trim(rest.substr(function.name.size()));
        if (!rest.starts_with('(')) return;
        for (const std::string_view parameter : split_at_commas(rest.substr(1, rest.find(')') - 1))) {
            declare(parameter, module_.functions.size());
            function.parameters.push_back(symbol_in(parameter).value_or(PtxSymbol()).name);
        }
    }

    void read_local_declaration(std::string_view declaration, PtxFunction& function, bool is_inner) {
        if (!declaration.starts_with(".reg")) {
            if (!is_inner) declare(declaration, module_.functions.size());
            return;
        }
        std::map<std::string_view, int>& registers = is_inner ? function.inner_registers : function.registers;
        int bits = 0;
        for (const std::string_view word : words_of(declaration)) {
            if (word[0] == '.') bits = bits_of_type(word);
            if (word[0] == '.' || integer_in(word)) continue;
            const std::size_t end = module_.offset_of(word) + word.size();
            const std::string_view name = text_.substr(end - word.size(), word.size() + (text_[end] == '<' ? 1 : 0));
            if (registers.try_emplace(name, bits).first->second != bits) registers[name] = 0;
        }
    }

    bool read_label() {
        const std::string_view word = next_word();
        const std::size_t after = text_.find_first_not_of(spaces, at_ + word.size());
        if (word.empty() || after == nowhere || text_[after] != ':' || text_.substr(after, 2) == "::") return false;
        module_.labels.push_back({word, module_.instructions.size()});
        at_ = after + 1;
        return true;
    }

    void read_place(PtxSourceLine& place) {
        const std::string_view directive = take_line();
        const std::vector<std::string_view> words = words_of(directive);
        const int line = words.size() > 2 ? mi::to_number<int>(words[2]).value_or(0) : 0;
        has_line_zero_ = line == 0;
        if (has_line_zero_) return;
        place = {.file = mi::to_number<int>(words[1]).value_or(0), .line = line};
        location_ = module_.locations.size();
        PtxLocation& location = module_.locations.emplace_back(PtxLocation{directive, place});
        if (words.size() < 4) return;
        location.column = mi::to_number<int>(words[3]).value_or(0);
        if (words.size() > 5 && words[4] == "function_name") location.function = words[5];
        // A call is named by its file, line and column, and is the latest location that has those.
        const auto call = latest_locations_.find({words.end()[-3], words.end()[-2], words.back()});
        if (words.end()[-4] == "inlined_at" && call != latest_locations_.end()) location.call = call->second;
        latest_locations_[{words[1], words[2], words[3]}] = module_.locations.size() - 1;
    }

    void read_function(std::string_view heading) {
        PtxFunction function{.first = module_.instructions.size()};
        read_heading(heading, function);
        const std::size_t start = at_ - 1;
        PtxSourceLine place;
        location_.reset();
        has_line_zero_ = false;
        // Nothing may come between the parts of a call, which stand together in braces.
        std::size_t open_brace = nowhere;
        for (int depth = 1; depth > 0;) {
            if (!skip_spaces()) refuse("its PTX ends inside a function");
            const std::size_t brace = std::exchange(open_brace, nowhere);
            if (text_[at_] == '{') {
                ++depth;
                open_brace = std::min(brace, at_++);
            } else if (text_[at_] == '}') {
                --depth;
                ++at_;
            } else if (next_word() == ".loc") {
                read_place(place);
                if (function.heading.line == 0) function.heading = place;
            } else if (text_[at_] == '.') {
                const std::string_view declaration = take_until(";");
                read_local_declaration(declaration, function, depth > 1);
                open_brace = brace;
            } else if (!read_label()) {
                const std::size_t insertion_offset = std::min(brace, at_);
                const std::string_view instruction = take_until(";");
                if (!instruction.empty())
                    module_.instructions.push_back({instruction, insertion_offset, place, location_, has_line_zero_});
            }
        }
        function.body = text_.substr(start, at_ - start);
        function.end = module_.instructions.size();
        module_.functions.push_back(std::move(function));
    }

    PtxModule& module_;
    std::string_view text_;
    std::size_t at_ = 0;
    std::optional<std::size_t> location_;
    bool has_line_zero_ = false;
    std::map<std::array<std::string_view, 3>, std::size_t> latest_locations_;
};

}  // namespace

bool is_of_floats(std::string_view opcode) {
    return mentions_any(opcode, {".f16", ".bf16", ".f32", ".f64"});
}

std::vector<std::string_view> words_of(std::string_view text) {
    std::vector<std::string_view> words;
    for (std::size_t at = 0; at < text.size();) {
        std::size_t end = at;
        while (end < text.size() && is_word_character(text[end])) ++end;
        if (end > at) words.push_back(text.substr(at, end - at));
        at = end + 1;
    }
    return words;
}

std::optional<std::uint64_t> integer_in(std::string_view text) {
    const bool is_negative = text.starts_with('-');
    if (is_negative) text.remove_prefix(1);
    if (text.ends_with('U')) text.remove_suffix(1);
    const std::optional<std::uint64_t> size = mi::to_number<std::uint64_t>(text, text.starts_with("0x") ? 16 : 10);
    return size && is_negative ? std::optional(0 - *size) : size;
}

InstructionParts split_instruction(std::string_view text) {
    InstructionParts parts;
    const auto take_word = [&text] {
        const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n{[("));
        text = mi::trim(text.substr(word.size()));
        return word;
    };
    if (text.starts_with('@')) parts.guard = take_word().substr(1);
    parts.opcode = take_word();
    parts.operands = split_at_commas(text);
    return parts;
}

bool InstructionParts::has_result() const {
    return !operands.empty() && !operands[0].starts_with('[') &&
           !is_one_of(name(), {"bra", "brx", "call", "bar", "barrier", "nanosleep"});
}

std::vector<std::string_view> InstructionParts::written_words() const {
    return words_of(has_result() ? operands[0] : "");
}

std::vector<std::string_view> InstructionParts::read_words() const {
    std::vector<std::string_view> words;
    for (const std::string_view operand : std::span(operands).subspan(has_result() ? 1 : 0))
        std::ranges::copy(words_of(operand), std::back_inserter(words));
    return words;
}

bool InstructionParts::has_address_in(std::string_view register_name) const {
    return std::ranges::any_of(operands, [register_name](std::string_view operand) {
        return operand.starts_with('[') && words_of(operand).at(0) == register_name;
    });
}

bool InstructionParts::writes_shared_memory() const {
    return name() == "stmatrix" || (name() == "st" && contains(opcode, ".shared"));
}

bool InstructionParts::writes_outside_block() const {
    return is_one_of(name(), {"st", "red", "atom"}) && !writes_shared_memory();
}

std::vector<std::string_view> elements_of(std::string_view operand) {
    return operand.starts_with('{') ? split_at_commas(operand.substr(1, operand.size() - 2)) : std::vector{operand};
}

std::vector<std::string_view> parts_of_opcode(std::string_view opcode) {
    std::vector<std::string_view> parts;
    for (std::size_t at = 0; at < opcode.size(); at += parts.back().size() + 1)
        parts.push_back(opcode.substr(at, opcode.find('.', at) - at));
    return parts;
}

int PtxFunction::bits_of_register(std::string_view register_name) const {
    return bits_in(registers, register_name);
}

int PtxFunction::bits_of_any_register(std::string_view register_name) const {
    const int bits = bits_of_register(register_name);
    return bits != 0 ? bits : bits_in(inner_registers, register_name);
}

PtxModule::PtxModule(std::string source) : text(std::move(source)) {
    blank_out_comments(text);
    version = version_of_ptx(text);
    PtxReader(*this).read_module();
}

std::string PtxModule::directives_of(std::optional<std::size_t> location) const {
    if (!location) return {};
    const PtxLocation& own = locations[*location];
    return directives_of(own.call) + std::string(own.directive) + "\n";
}

const PtxSymbol* PtxModule::find_symbol(std::string_view name) const {
    const auto found = symbols.find(name);
    return found == symbols.end() ? nullptr : &found->second;
}

bool PtxModule::starts_block(std::size_t instruction) const {
    return std::ranges::binary_search(labels, instruction, {}, &PtxLabel::instruction) ||
           (instruction > 0 && split_instruction(instructions[instruction - 1].text).name() == "bra");
}

std::size_t PtxModule::function_at(std::size_t instruction) const {
    const auto found = std::ranges::upper_bound(functions, instruction, {}, &PtxFunction::end);
    return static_cast<std::size_t>(found - functions.begin());
}

}  // namespace gpudap::backend::probes
