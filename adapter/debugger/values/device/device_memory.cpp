#include "debugger/values/device/device_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "debugger/memory/memory_place.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/device/device_rewrite.hpp"
#include "debugger/values/device/staged_object.hpp"
#include "debugger/values/maths_calls.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/parser.hpp"
#include "expr/types.hpp"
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
    const Rewrite::Position whole;
    std::string rewritten = co_await rewrite.print(*tree.root, whole);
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
        object = is_copy ? original_of(object.substr(0, size + copy_closing.size() - 2)) : object.substr(1, size - 2);
    }
    if (staged::is_place(object)) {
        const link::Reply size = co_await selection_.read(context, mi::commands::evaluate("sizeof(" + object + ")"));
        co_return staged::store(memory_, object, numbers_in(size.require()["value"].text()).at(0), members, source);
    }
    if (members.empty()) co_return object + " = " + source;
    // A member on the device cannot be named from here, and a bit-field has no address: the whole struct is rewritten.
    co_return fmt::format("$gpu_dap = {0}, $gpu_dap{1} = {2}, {3} = $gpu_dap, $gpu_dap{1}",
                          copy_if_on_device(context, object), members, source, object);
}

std::string DeviceMemory::copy_if_on_device(const Context& context, const std::string& expression) const {
    if (!needs_redirect(context) || staged::place_loaded_by(expression)) return expression;
    if (staged::is_place(expression)) return staged::load(memory_, expression);
    if (!memory_.names_device_memory(expression)) return expression;
    return std::string(copy_opening).append(expression).append(copy_closing);
}

std::string DeviceMemory::original_of(const std::string& expression) {
    if (std::optional<std::string> place = staged::place_loaded_by(expression)) return std::move(*place);
    if (!expression.starts_with(copy_opening) || !expression.ends_with(copy_closing)) return expression;
    return expression.substr(copy_opening.size(), expression.size() - copy_opening.size() - copy_closing.size());
}

Task<std::string> DeviceMemory::redirect_object(Context context, std::string object) {
    return place_of(context, std::move(object), Use::value);
}

Task<std::string> DeviceMemory::place_of(Context context, std::string object, Use use) {
    const Computable computable = co_await make_computable(selection_, context, object);
    const link::Reply pointer =
        co_await selection_.read(context.without_calls(), mi::commands::evaluate("&(" + computable.text + ")"));
    const std::optional<std::uint64_t> address = address_in(pointer.record.results["value"].text());
    if (!address) {
        // A device vector's `operator[]` gives no element, but an object that would copy one.
        if (!refused_to_call(pointer)) co_return object;
        const std::string reached = co_await reach_into_containers(selection_, context, object);
        if (reached == object) co_return object;
        co_return co_await place_of(context, reached, use);
    }

    bool on_device = false;
    if (use == Use::address) {
        const AddressFinder::Side side = co_await addresses_.find(context, *address);
        on_device = side == AddressFinder::Side::device;
    } else {
        on_device = co_await addresses_.is_on_device(context, *address);
    }
    if (!on_device) co_return object;

    const link::Reply created = co_await selection_.read(context, mi::commands::create_varobj(computable.text));
    const std::optional<mi::Varobj> typed = varobjs_.adopt(created);
    if (!typed)
        throw Error(ErrorId::debugger_refused, "'" + object + "' is in device memory, and its type is unknown.");
    const std::string place = co_await spell(context, computable.text, typed->type, *address);
    const bool needs_only_address = use == Use::address || (use == Use::indexing && typed->type.ends_with(']'));
    co_return needs_only_address&& staged::is_place(place) ? object : place;
}

Task<std::string> DeviceMemory::spell(Context context, std::string object, std::string type, std::uint64_t address) {
    const std::string cast = memory_.device_object(type, address, MemorySpace::global);
    if (expr::type_named(type) || spelled_types_.contains(type)) co_return cast;
    staged::Object staged = staged::object(object, type, address);
    std::vector<mi::Command> batch = std::move(staged.preparation);
    batch.push_back(mi::commands::evaluate("sizeof" + cast));
    const std::vector<link::Reply> replies = co_await selection_.read(context.without_calls(), std::move(batch));
    // In a cast to a pointer to a pointer, the address space goes to the wrong one.
    const bool cast_works = !replies.back().failed() && type.find('*') == std::string::npos;
    // A kernel that loads may hide a namespace from the host's frames.
    if (cast_works && type.find("::") == std::string::npos) spelled_types_.insert(type);
    if (cast_works || replies.back().not_recorded()) co_return cast;
    replies.front().require();
    co_return staged.place;
}

void DeviceMemory::forget() {
    addresses_.forget();
    results_kept_ = 0;
}

}  // namespace gpudap::debugger
