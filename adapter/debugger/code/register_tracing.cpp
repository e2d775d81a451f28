#include "debugger/code/register_tracing.hpp"

#include <algorithm>

namespace gpudap::debugger {
namespace {

/// These bound the work on a long chain, whose formula can double at each step.
constexpr int most_instructions_followed = 200;
constexpr std::size_t longest_formula = 20000;

struct Write {
    std::size_t instruction = 0;
    std::size_t output = 0;
};

std::optional<Write> only_write(const CodePaths& code, const std::string& name, std::size_t reader) {
    const CodePaths::Writers writers = code.writers_of(name, reader);
    if (writers.may_come_from_outside || writers.instructions.size() != 1) return std::nullopt;
    const std::vector<std::string>& outputs = code.operation(*writers.instructions.begin()).outputs;
    return Write{*writers.instructions.begin(),
                 static_cast<std::size_t>(std::ranges::find(outputs, name) - outputs.begin())};
}

class Tracer {
public:
    Tracer(const CodePaths& code, const IsUnchanged& is_unchanged) : code_(code), is_unchanged_(is_unchanged) {}

    std::optional<std::string> rewrite(std::string expression, std::size_t reader) {
        for (std::size_t at = expression.find('$'); at != std::string::npos; at = expression.find('$', at + 1)) {
            const std::string name = expression.substr(at, expression.find_first_of(" ()[,", at) - at);
            // The debugger's own variables and functions start so.
            if (name.starts_with("$_") || is_unchanged_(name, reader)) continue;
            const std::optional<std::string> formula = formula_for(name, reader);
            if (!formula || expression.size() + formula->size() > longest_formula) return std::nullopt;
            expression.replace(at, name.size(), "(" + *formula + ")");
            at += formula->size();
        }
        return expression;
    }

private:
    std::optional<std::string> formula_for(const std::string& name, std::size_t reader) {
        const std::optional<Write> write = only_write(code_, name, reader);
        if (!write || ++followed_ > most_instructions_followed) return std::nullopt;
        const std::vector<std::string>& formulas = code_.operation(write->instruction).formulas;
        if (write->output >= formulas.size() || formulas[write->output].empty()) return std::nullopt;
        return rewrite(formulas[write->output], write->instruction);
    }

    const CodePaths& code_;
    const IsUnchanged& is_unchanged_;
    int followed_ = 0;
};

}  // namespace

std::optional<std::string> from_present_registers(const CodePaths& code, const std::string& expression,
                                                  std::size_t reader, const IsUnchanged& is_unchanged) {
    return Tracer(code, is_unchanged).rewrite(expression, reader);
}

std::optional<std::size_t> origin_of(const CodePaths& code, std::string name, std::size_t reader) {
    for (int followed = 0; followed < most_instructions_followed; ++followed) {
        const std::optional<Write> write = only_write(code, name, reader);
        if (!write) break;
        const backend::Operation& operation = code.operation(write->instruction);
        if (operation.kind != backend::Operation::Kind::copies || write->output >= operation.inputs.size())
            return write->instruction;
        name = operation.inputs[write->output];
        reader = write->instruction;
    }
    return std::nullopt;
}

std::optional<std::uint32_t> literal_in(const CodePaths& code, const std::string& name, std::size_t reader) {
    const std::optional<std::size_t> origin = origin_of(code, name, reader);
    return origin ? code.operation(*origin).literal : std::nullopt;
}

}  // namespace gpudap::debugger
