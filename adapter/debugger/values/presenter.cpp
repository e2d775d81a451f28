#include "debugger/values/presenter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/words.hpp"
#include "debugger/values/corrections/misleading_names.hpp"
#include "debugger/values/device/staged_object.hpp"
#include "debugger/values/references.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/forms.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

constexpr std::size_t elements_previewed = 8;
constexpr std::size_t characters_previewed = 200;

// These are members of libstdc++'s vector and string.
constexpr std::string_view vector_start = "._M_impl._M_start";
constexpr std::string_view string_start = "._M_dataplus._M_p";

Children::Kind kind_of(const mi::Varobj& varobj) {
    if (varobj.dynamic) return Children::Kind::printed;
    if (varobj.value.starts_with('[')) return Children::Kind::elements;
    return starts_with_address(referent_of(varobj.value)) ? Children::Kind::pointee : Children::Kind::members;
}

bool has_children(const mi::Varobj& varobj) {
    if (varobj.dynamic) return varobj.display_hint != "string";
    return varobj.child_count > 0 && !varobj.value.empty() &&
           without_misleading_names(referent_of(varobj.value)) != "0x0";
}

/// The facts are the start, the end, the end of the storage and the size of an element. Garbage gives no size.
std::optional<std::uint64_t> vector_size(const std::vector<std::uint64_t>& facts) {
    const std::uint64_t bytes = facts[1] - facts[0];
    if (facts[0] > facts[1] || facts[1] > facts[2] || facts[3] == 0 || bytes % facts[3] != 0) return std::nullopt;
    return bytes / facts[3];
}

void show_as_elements(Variable& variable, const Context& context, std::string_view start, std::uint64_t count) {
    variable.children.reset();
    if (count == 0) return;
    variable.children = {.kind = Children::Kind::elements,
                         .context = context,
                         .count = count,
                         .path = variable.path.empty() ? "" : expr::as_operand(variable.path).append(start),
                         .expression = expr::as_operand(variable.expression).append(start)};
}

/// In any radix but ten, the debugger writes a `bool` as a number.
void spell_as_truth(std::string& value) {
    if (is_one_of(value, {"0x0", "0"})) value = "false";
    if (is_one_of(value, {"0x1", "01"})) value = "true";
}

void mark_invalid(Variable& variable) {
    variable.value = invalid_container;
    variable.children.reset();
    variable.memory.reset();
}

void add_preview(Variable& variable, bool is_string, const link::Reply& reply) {
    if (reply.record.error_message().starts_with("Cannot access memory")) {
        mark_invalid(variable);
        return;
    }
    std::string text = reply.record.results["value"].text();
    const std::size_t count = variable.children ? variable.children->count : 0;
    if (is_string && !text.empty()) {
        variable.value = count > characters_previewed ? text + "..." : text;
        if (count <= characters_previewed) variable.children.reset();
    } else if (!text.empty() && text.find("_M_") == std::string::npos) {
        if (count > elements_previewed) text.insert(text.size() - (text.ends_with('}') ? 1 : 0), "...");
        variable.value += " " + summarise(text);
    }
}

}  // namespace

std::string Presenter::plain_type(const Variable& variable) const {
    return std::string(bare_type(storage_.without_spaces(variable.type)));
}

void Presenter::point_at_memory(Variable& variable, const Context& context) const {
    const std::size_t star = variable.type.rfind('*');
    const bool opens_as_pointer = variable.children && variable.children->kind == Children::Kind::pointee;
    const std::string_view value = referent_of(variable.value);
    if ((star == std::string::npos && !opens_as_pointer) || !starts_with_address(value)) return;
    const std::string_view pointee = std::string_view(variable.type).substr(0, star == std::string::npos ? 0 : star);
    const std::optional<MemorySpace> spelled = storage_.space_of_address(value);
    const std::uint64_t address = address_in(value).value_or(0);
    // Shared and local memory start at 0.
    if (address != 0 || (spelled && spelled != MemorySpace::generic))
        variable.memory = MemoryPlace::in(context, address, spelled ? spelled : storage_.space_of(pointee));
}

Variable Presenter::describe(Variable variable, const mi::Varobj& varobj, const Context& context,
                             const Children* parent) const {
    // The debugger gives an empty value, and no error, for memory that it cannot read.
    // It may lose the address space of a number in a numba array's shape, and then reads the host's memory.
    const bool has_lost_space = varobj.type == "int64" && parent != nullptr && parent->space == MemorySpace::local &&
                                parent->kind == Children::Kind::elements;
    variable.value = varobj.value.empty() || has_lost_space ? "<unreadable>" : varobj.value;
    variable.type = varobj.type;
    variable.varobj = varobj.name;
    if (has_children(varobj)) {
        const Children::Kind kind = kind_of(varobj);
        // What a pretty-printer gives has no name, but a pointer can be spelled out.
        if (kind == Children::Kind::pointee && variable.expression.empty() && context.on_host())
            variable.path = variable.expression =
                fmt::format("({}){:#x}", varobj.type, address_in(varobj.value).value_or(0));
        std::optional<MemorySpace> space = storage_.space_of(referred_type(varobj.type, storage_));
        if (!space && parent != nullptr) space = parent->space;
        variable.children = {.kind = kind,
                             .context = context,
                             .varobj = varobj.name,
                             .root = parent != nullptr ? parent->root : varobj.name,
                             .count = varobj.child_count,
                             .writes_when_read = selection_.writes(),
                             .path = variable.path,
                             .expression = variable.expression,
                             .space = space,
                             .is_deferred = varobj.name.empty()};
    }
    point_at_memory(variable, context);
    if (variable.children && variable.memory) variable.children->space = variable.memory->space;
    return variable;
}

Presenter::Shape Presenter::shape_of(const Variable& variable) const {
    const std::string type = plain_type(variable);
    const std::string_view value = referent_of(variable.value);
    const auto is_instance_of = [&type](std::string_view name) {
        return type.starts_with(name) && type.ends_with('>');
    };
    if (is_number_tuple(type)) return Shape::tuple;
    // The value gives away a vector whose type has another name.
    if (is_instance_of("std::vector<") || value.starts_with("{<std::_Vector_base<") ||
        value.starts_with("std::vector of "))
        return type.starts_with("std::vector<bool") ? Shape::other : Shape::vector;
    const bool is_string =
        is_one_of(type, {"std::string", "std::__cxx11::string"}) || is_instance_of("std::__cxx11::basic_string<char,");
    return is_string && !value.starts_with('"') ? Shape::string : Shape::other;
}

std::optional<mi::Command> Presenter::first_question(const Variable& variable, Shape shape) const {
    const std::string object = expr::as_operand(variable.expression);
    if (shape == Shape::vector) {
        return mi::commands::evaluate(
            fmt::format("{{(unsigned long){0}_start, (unsigned long){0}_finish, (unsigned long){0}_end_of_storage, "
                        "(unsigned long)sizeof(*{0}_start)}}",
                        object + "._M_impl._M"));
    }
    if (shape == Shape::string)
        return mi::commands::evaluate(
            fmt::format("{{(unsigned long){0}{1}, (unsigned long){0}._M_string_length}}", object, string_start));
    if (shape == Shape::tuple && variable.value == "{...}") return mi::commands::evaluate(variable.expression);
    const bool in_register = storage_.is_in_register(variable.type);
    if (!variable.children || variable.memory || in_register) return std::nullopt;
    if (const std::optional<std::string> place = staged::place_loaded_by(variable.expression))
        return mi::commands::evaluate("&(" + *place + ")");
    const bool is_gpus_reference =
        storage_.space_of(variable.type) && referred_type(variable.type, storage_) != variable.type;
    return mi::commands::evaluate(is_gpus_reference ? address_of_referent(object) : "&" + object);
}

std::optional<mi::Command> Presenter::take_first_answer(const Context& context, Variable& variable, Shape shape,
                                                        const std::string& answer) const {
    if (shape == Shape::tuple && variable.value == "{...}") {
        variable.value = answer;
        return std::nullopt;
    }
    if (shape == Shape::tuple || shape == Shape::other) {
        const std::optional<std::uint64_t> address = address_in(answer);
        const std::optional<MemorySpace> spelled = storage_.space_of_address(answer);
        if (address && variable.children)
            variable.memory = MemoryPlace::in(context, *address, spelled ? spelled : variable.children->space);
        return std::nullopt;
    }

    const bool is_vector = shape == Shape::vector;
    const std::vector<std::uint64_t> facts = numbers_in(answer);
    if (facts.size() != (is_vector ? 4 : 2)) return std::nullopt;
    const std::optional<std::uint64_t> count = is_vector ? vector_size(facts) : facts[1];
    if (!count) {
        mark_invalid(variable);
        return std::nullopt;
    }
    const std::string_view start = is_vector ? vector_start : string_start;
    variable.value = is_vector ? fmt::format("size={}", *count) : R"("")";
    show_as_elements(variable, context, start, *count);
    if (*count == 0) return std::nullopt;
    variable.memory = MemoryPlace::in(context, facts[0], std::nullopt);
    const std::string elements = expr::as_operand(variable.expression).append(start);
    const std::size_t shown = std::min<std::size_t>(*count, is_vector ? elements_previewed : characters_previewed);
    // Reading the last element shows up a size that is garbage.
    return mi::commands::evaluate(fmt::format("*(char*)&{0}[{1}] + 0, *{0}@{2}", elements, *count - 1, shown));
}

Task<> Presenter::refine(Context context, std::vector<Variable>& variables) {
    std::vector<Subject> asked;
    std::vector<mi::Command> questions;
    for (Variable& variable : variables) {
        if (variable.expression.empty()) continue;
        const Shape shape = shape_of(variable);
        std::optional<mi::Command> question = first_question(variable, shape);
        if (!question) continue;
        asked.push_back({&variable, shape});
        questions.push_back(std::move(*question));
    }
    // To take the address of a temporary, the debugger would call the program's malloc.
    const Context inert = context.without_calls();
    const std::vector<link::Reply> answers = co_await selection_.read(inert, std::exchange(questions, {}));

    std::vector<Subject> previewed;
    for (std::size_t index = 0; index < asked.size(); ++index) {
        if (answers[index].failed()) continue;
        std::optional<mi::Command> preview = take_first_answer(context, *asked[index].variable, asked[index].shape,
                                                               answers[index].record.results["value"].text());
        if (!preview) continue;
        previewed.push_back(asked[index]);
        questions.push_back(std::move(*preview));
    }
    const std::vector<link::Reply> previews = co_await selection_.read(inert, std::move(questions));
    for (std::size_t index = 0; index < previewed.size(); ++index)
        add_preview(*previewed[index].variable, previewed[index].shape == Shape::string, previews[index]);

    std::vector<PointerText::Value> texts;
    for (Variable& variable : variables) {
        if (!context.hex && plain_type(variable) == "bool") spell_as_truth(variable.value);
        variable.value = decode_small_floats(without_misleading_names(variable.value), plain_type(variable));
        const bool is_pointer = variable.memory && starts_with_address(referent_of(variable.value));
        texts.push_back({&variable.value, is_pointer ? variable.memory->space : MemorySpace::generic});
    }
    co_await pointer_text_.correct(inert, std::move(texts));
}

}  // namespace gpudap::debugger
