#include "debugger/values/device_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "debugger/memory/memory_place.hpp"
#include "debugger/values/maths_calls.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "expr/parser.hpp"
#include "expr/printer.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

// The only element of an array literal is a value that the debugger holds itself.
constexpr std::string_view copy_opening = "{(";
constexpr std::string_view copy_closing = ")}[0]";

bool starts_with_copy(std::string_view expression) {
    return expression.substr(std::min(expression.find_first_not_of('('), expression.size())).starts_with(copy_opening);
}

}  // namespace

/// A rewrite prints a tree from the leaves up, and redirects each dereference once its operands have been.
class DeviceMemory::Rewrite {
public:
    Rewrite(DeviceMemory& memory, const Context& context, const expr::Tree& tree)
        : memory_(memory), context_(context), tree_(tree) {}

    bool changed() const { return changed_; }

    /// `is_addressed` says that only the node's address is wanted, and not its value.
    Task<std::string> print(const expr::Node& node, bool is_addressed) {
        const bool lies_in_operand = node.kind == Kind::group || node.is(Kind::member, expr::Operator::dot);
        const bool addresses_operand =
            node.operation == expr::Operator::address_of || (is_addressed && lies_in_operand);
        std::vector<std::string> operands;
        for (const expr::Node& operand : node.operands) {
            std::string text = co_await print(operand, addresses_operand);
            operands.push_back(std::move(text));
        }
        std::string text = expr::print_node(tree_, node, operands);
        if (expr::is_dereference(node)) co_return co_await redirected(std::move(text));
        // A member's address is known without reading it, and a copy has no address.
        if (node.kind != Kind::member || is_addressed) co_return text;

        std::string object = operands[0];
        if (node.operation == expr::Operator::arrow) {
            const std::string pointee = "*(" + object + ")";
            object = co_await redirected(pointee);
            if (object == pointee) co_return text;
        }
        co_return fmt::format("{}.{}", memory_.copy_if_on_device(context_, object), tree_.text(node.word));
    }

private:
    using Kind = expr::Node::Kind;

    Task<std::string> redirected(std::string object) {
        std::string text = co_await memory_.redirect_object(context_, object);
        changed_ = changed_ || text != object;
        co_return text;
    }

    DeviceMemory& memory_;
    Context context_;
    const expr::Tree& tree_;
    bool changed_ = false;
};

Task<std::string> DeviceMemory::redirect(Context context, std::string expression) {
    const bool may_dereference =
        expression.find_first_of("*[{") != std::string::npos || expression.find("->") != std::string::npos;
    if (!needs_redirect(context) || !may_dereference || memory_.names_device_memory(expression)) co_return expression;
    const expr::Tree tree = co_await parse_with_types(context, expression);
    if (!tree.root) {
        co_await require_debugger_to_reject(context, tree);
        co_return expression;
    }
    Rewrite rewrite(*this, context, tree);
    std::string rewritten = co_await rewrite.print(*tree.root, false);
    if (rewrite.changed()) co_return rewritten;
    co_return expression;
}

// `(real)*p` dereferences if `real` is a type, and else multiplies.
Task<expr::Tree> DeviceMemory::parse_with_types(Context context, std::string expression) {
    expr::Tree tree = expr::parse(expression);
    if (tree.possible_types.empty()) co_return std::move(tree);
    std::vector<mi::Command> questions;
    questions.reserve(tree.possible_types.size());
    for (const std::string& name : tree.possible_types)
        questions.push_back(mi::commands::evaluate("sizeof(" + name + "*)"));
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(questions));
    std::vector<std::string> types;
    for (std::size_t index = 0; index < replies.size(); ++index) {
        if (!replies[index].failed()) types.push_back(tree.possible_types[index]);
    }
    co_return expr::parse(expression, types);
}

// A mistake is left for the debugger to explain. But if it takes text that we cannot, it could show zeros as a value.
Task<> DeviceMemory::require_debugger_to_reject(Context context, const expr::Tree& unparsed) {
    if (unparsed.error.is_too_deep) throw Error(ErrorId::invalid_request, "The expression is nested too deeply.");
    const std::vector<std::string> lines{"whatis " + unparsed.source};
    const std::vector<link::Reply> replies = co_await selection_.read_console(context.without_calls(), lines);
    if (replies[0].failed()) co_return;
    throw Error(ErrorId::unsupported, fmt::format("gpu-dap cannot tell whether '{}' reads device memory. {}",
                                                  unparsed.source, unparsed.error.message));
}

Task<std::string> DeviceMemory::assignment(Context context, std::string target, std::string value) {
    const std::string source = co_await redirect(context, std::move(value));
    std::string object = co_await redirect(context, std::move(target));
    std::string members;
    while (starts_with_copy(object)) {
        const std::size_t size = expr::size_of_group(object);
        const bool is_copy = object.starts_with(copy_opening);
        members.insert(0, object.substr(size + (is_copy ? copy_closing.size() - 2 : 0)));
        object = is_copy ? object.substr(2, size - 4) : object.substr(1, size - 2);
    }
    if (members.empty()) co_return object + " = " + source;
    // A member on the device cannot be named from here, and a bit-field has no address: the whole struct is rewritten.
    co_return fmt::format("$gpu_dap = {0}, $gpu_dap{1} = {2}, {3} = $gpu_dap, $gpu_dap{1}",
                          copy_if_on_device(context, object), members, source, object);
}

std::string DeviceMemory::copy_if_on_device(const Context& context, const std::string& expression) const {
    if (!needs_redirect(context) || !memory_.names_device_memory(expression)) return expression;
    return std::string(copy_opening).append(expression).append(copy_closing);
}

std::string DeviceMemory::original_of(const std::string& expression) {
    if (!expression.starts_with(copy_opening) || !expression.ends_with(copy_closing)) return expression;
    return expression.substr(copy_opening.size(), expression.size() - copy_opening.size() - copy_closing.size());
}

Task<bool> DeviceMemory::is_on_device(Context context, std::uint64_t address) {
    if (!memory_.host_needs_device_casts()) co_return false;
    // Until the program has started the GPU, a read of any device address succeeds and gives zeros. Null shows that up.
    std::vector<mi::Command> probes{mi::commands::evaluate(memory_.device_object("char", address, MemorySpace::global)),
                                    mi::commands::evaluate(memory_.device_object("char", 0, MemorySpace::global))};
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(probes));
    for (const link::Reply& reply : replies) {
        if (reply.not_recorded()) reply.require();
    }
    co_return !replies[0].failed() && replies[1].failed();
}

Task<std::string> DeviceMemory::redirect_object(Context context, std::string object) {
    // Taking its address would run it a second time. A call that the text does not reveal just fails here.
    const Computable computable = co_await make_computable(selection_, context, object);
    if (computable.effects == expr::Effects::assigns_or_calls) co_return object;
    const link::Reply pointer =
        co_await selection_.read(context.without_calls(), mi::commands::evaluate("&(" + computable.text + ")"));
    const std::optional<std::uint64_t> address = address_in(pointer.record.results["value"].text());
    if (!address) co_return object;

    const bool on_device = co_await is_on_device(context, *address);
    if (!on_device) co_return object;

    const link::Reply created = co_await selection_.read(context, mi::commands::create_varobj(computable.text));
    const std::optional<mi::Varobj> typed = varobjs_.adopt(created);
    if (!typed)
        throw Error(ErrorId::debugger_refused, "'" + object + "' is in device memory, and its type is unknown.");
    co_return memory_.device_object(typed->type, *address, MemorySpace::global);
}

}  // namespace gpudap::debugger
