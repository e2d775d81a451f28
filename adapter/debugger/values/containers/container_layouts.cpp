#include "debugger/values/containers/container_layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "backend/generated_names.hpp"
#include "backend/labelled_text.hpp"
#include "base/counts.hpp"
#include "base/error.hpp"
#include "base/words.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/forms.hpp"
#include "expr/lexer.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

using Layouts = std::vector<ContainerLayout>;

ContainerLayout array_member(const std::string& array) {
    return {array, true, fmt::format("sizeof({0}) / sizeof({0}[0])", array)};
}

/// These are libstdc++'s vector, string and array, and the array of libc++ and its GPU port. The start of a
/// vector<bool> is no pointer, so it fits none of them.
Layouts standard_layouts(const std::string& object) {
    return {{object + "._M_impl._M_start", false,
             fmt::format("(unsigned long)({0}._M_impl._M_finish - {0}._M_impl._M_start)", object)},
            {object + "._M_dataplus._M_p", false, object + "._M_string_length"},
            array_member(object + "._M_elems"),
            array_member(object + ".__elems_")};
}

/// In a kernel, the debugger finds an inherited member only through the member that stands for the base class.
std::string with_first_base(const std::string& object, std::string_view description) {
    for (const expr::Token& token : expr::tokenize(description)) {
        if (backend::base_class_behind(token.text)) return fmt::format("{}.{}", object, token.text);
    }
    return object;
}

Layouts thrust_layouts(const std::string& object) {
    const std::string start = object + ".m_storage.m_begin.m_iterator";
    const std::string size = object + ".m_size";
    const std::string capacity = object + ".m_storage.m_size";
    // A device vector wraps its pointer once more.
    return {{start + ".m_iterator", false, size, capacity}, {start, false, size, capacity}};
}

/// A span whose size is part of its type has no member for it.
Layouts span_layouts(const std::string& object, const std::string& extent) {
    const bool is_dynamic = extent.starts_with("18446744073709551615");
    return {{object + ".__data_", false, is_dynamic ? object + ".__size_" : extent},
            {object + "._M_ptr", false, is_dynamic ? object + "._M_extent._M_extent_value" : extent}};
}

/// numba's pointer names no address space, so the debugger would write to the host. A cast gets one.
std::string numba_elements(const std::string& object, std::string_view description) {
    static const std::map<std::string_view, std::string_view> c_types{{"float32", "float"},
                                                                      {"float64", "double"},
                                                                      {"int8", "signed char"},
                                                                      {"int16", "short"},
                                                                      {"int32", "int"},
                                                                      {"int64", "long"},
                                                                      {"uint8", "unsigned char"},
                                                                      {"uint16", "unsigned short"},
                                                                      {"uint32", "unsigned int"},
                                                                      {"uint64", "unsigned long"},
                                                                      {"bool", "bool"}};
    const auto type = c_types.find(backend::text_between(description, "array(", ","));
    return type != c_types.end() ? fmt::format("(({}*){}.data)", type->second, object) : object + ".data";
}

/// The type of the shape is named as in "UniTuple(int64 x 2)".
Layouts numba_layouts(const std::string& object, std::string_view description) {
    const std::size_t dimensions =
        mi::to_number<std::size_t>(backend::text_between(description, "UniTuple(int64 x ", ")")).value_or(0);
    if (dimensions == 0) return {};
    ContainerLayout layout{numba_elements(object, description), false, object + ".nitems"};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        layout.lengths.push_back(fmt::format("{}.shape[{}]", object, axis));
        layout.strides.push_back(fmt::format("{}.strides[{}]", object, axis));
    }
    return {layout};
}

bool is_thrust_vector(const TemplateName& type) {
    return is_one_of(type.name, {"host_vector", "device_vector", "vector_base"});
}

bool is_fragment(const TemplateName& type) {
    return type.name == "fragment" && !type.arguments.empty() &&
           is_one_of(split_template_name(type.arguments[0]).name, {"matrix_a", "matrix_b", "accumulator"});
}

/// The description is what `ptype` prints of a class.
Layouts library_layouts(const std::string& object, std::string_view description) {
    if (contains(description, "meminfo;") && contains(description, " strides;"))
        return numba_layouts(object, description);
    const TemplateName type = split_template_name(description.substr(0, description.find(" {")));
    if (is_thrust_vector(type)) return thrust_layouts(object);
    if (is_fragment(type)) return {array_member(with_first_base(object, description) + ".x")};
    if (type.name == "span" && type.arguments.size() == 2) return span_layouts(object, type.arguments[1]);
    return {};
}

struct Trial {
    std::optional<std::size_t> first_that_fits;
    bool has_members = false;
};

Task<Trial> try_layouts(Selection& selection, Context context, Layouts layouts) {
    std::vector<mi::Command> sizes;
    sizes.reserve(layouts.size());
    for (const ContainerLayout& layout : layouts)
        sizes.push_back(mi::commands::evaluate(fmt::format("sizeof({}[0])", layout.elements)));
    const std::vector<link::Reply> replies = co_await selection.read(context, std::move(sizes));
    Trial trial;
    for (std::size_t index = 0; index < replies.size() && !trial.first_that_fits; ++index) {
        if (!replies[index].failed()) trial.first_that_fits = index;
        trial.has_members = trial.first_that_fits || contains(replies[index].record.error_message(), "is no member");
    }
    co_return trial;
}

Task<std::string> ask_console(Selection& selection, Context context, std::string line) {
    const std::vector<std::string> lines{std::move(line)};
    const std::vector<link::Reply> replies = co_await selection.read_console(context, lines);
    co_return replies[0].console;
}

/// The text is what `whatis` or `ptype` prints.
bool is_pointer_or_array(std::string_view type) {
    const std::size_t class_end = type.find_last_of(">}");
    return type.find_first_of("*[", class_end == std::string_view::npos ? 0 : class_end) != std::string_view::npos;
}

}  // namespace

std::string ContainerLayout::element_at(const std::vector<std::string>& indices) const {
    if (strides.empty()) return fmt::format("{}[{}]", elements, fmt::join(indices, ", "));
    if (indices.size() != strides.size()) {
        throw Error(ErrorId::invalid_request,
                    fmt::format("This array has {}. Give an index for each.", count_of(strides.size(), "dimension")));
    }
    std::vector<std::string> offsets;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
        if (acts_on_program(indices[axis]))
            throw Error(ErrorId::invalid_request, "An index of this array may not assign or call.");
        // As in Python, a negative index counts from the end.
        offsets.push_back(fmt::format("((long){0} + ({0} < 0) * {1}) * {2}", expr::as_operand(indices[axis]),
                                      lengths[axis], strides[axis]));
    }
    return fmt::format("{0}[({1}) / (long)sizeof({0}[0])]", elements, fmt::join(offsets, " + "));
}

Task<std::optional<ContainerLayout>> find_container_layout(Selection& selection, Context context, std::string object) {
    const Computable computable = co_await make_computable(selection, context, object);
    if (computable.effects == expr::Effects::assigns_or_calls) co_return std::nullopt;
    const Context inert = context.without_calls();
    const Trial standard = co_await try_layouts(selection, inert, standard_layouts(computable.text));
    if (!standard.has_members) co_return std::nullopt;

    // The debugger also finds a member through a pointer or an array, where a subscript means something else.
    const std::string named = co_await ask_console(selection, inert, "whatis " + computable.text);
    if (is_pointer_or_array(named)) co_return std::nullopt;
    const bool is_template = contains(named, "<") || contains(named, "array(");
    std::string description;
    if (!standard.first_that_fits || !is_template || contains(named, ">::"))
        description = co_await ask_console(selection, inert, "ptype " + computable.text);
    if (is_pointer_or_array(description)) co_return std::nullopt;
    if (standard.first_that_fits) co_return standard_layouts(object)[*standard.first_that_fits];

    const Trial library = co_await try_layouts(selection, inert, library_layouts(computable.text, description));
    if (!library.first_that_fits) co_return std::nullopt;
    co_return library_layouts(object, description)[*library.first_that_fits];
}

Task<> require_readable_shapes(Selection& selection, Context context, std::string expression) {
    if (context.gpu_thread() == nullptr) co_return;
    const expr::Tree tree = expr::parse(expression);
    std::set<std::string> arrays;
    const auto look = [&](const expr::Node& node) {
        if (node.kind == expr::Node::Kind::member && is_one_of(tree.text(node.word), {"shape", "strides"}))
            arrays.emplace(tree.text(node.operands[0]));
    };
    if (tree.root) expr::for_each_node(*tree.root, look);
    for (const std::string& array : arrays) {
        const std::string description = co_await ask_console(selection, context.without_calls(), "ptype " + array);
        if (contains(description, "meminfo;") && contains(description, " int64 * "))
            throw Error(ErrorId::unsupported,
                        fmt::format("The debugger misreads the shape of '{}', as numba has described it. Launch the "
                                    "script with 'debugPythonKernels', or subscript {}.data.",
                                    array, array));
    }
}

bool is_listed_like_container(std::string_view bare_type, std::string_view value) {
    const TemplateName type = split_template_name(bare_type);
    if (is_thrust_vector(type) || is_fragment(type) || is_one_of(type.name, {"array", "span"}) ||
        contains(bare_type, "array("))
        return true;
    // The value gives away a container whose type has another name.
    if (value.starts_with("{<")) {
        const TemplateName base = split_template_name(value.substr(2));
        return base.name == "vector_base" || base.name == "__frag_base";
    }
    return is_one_of(value.substr(0, value.find(" = ")), {"{_M_elems", "{__elems_", "{__data_", "{meminfo"});
}

TemplateName split_template_name(std::string_view type) {
    const std::size_t open = std::min(type.find('<'), type.size());
    const std::string_view qualified = type.substr(0, open);
    TemplateName split{std::string(qualified.substr(qualified.find_last_of(": ") + 1))};
    int depth = 0;
    std::size_t start = open + 1;
    for (std::size_t at = open; at < type.size() && (at == open || depth > 0); ++at) {
        if (type[at] == '<' || type[at] == '(') ++depth;
        if (type[at] == '>' || type[at] == ')') --depth;
        if (depth == 0 || (depth == 1 && type[at] == ',')) {
            split.arguments.emplace_back(mi::trim(type.substr(start, at - start)));
            start = at + 1;
        }
    }
    return split;
}

}  // namespace gpudap::debugger
