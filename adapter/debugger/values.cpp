#include "debugger/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "debugger/expression.hpp"
#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

namespace commands = mi::commands;

/// Elements are read in pages of our own, so that a recording serves clients that page differently.
constexpr std::size_t page_size = 100;
/// The debugger builds every child of an array even to list one, so longer arrays are read through slices.
constexpr std::size_t longest_unsliced = 1000;
constexpr std::size_t most_elements_unasked = 1000;
constexpr std::size_t most_elements_asked = 10'000;
constexpr std::size_t longest_summary = 300;

bool is_too_large(std::string_view message) {
    return message.find("max-value-size") != std::string_view::npos;
}

bool may_have_children(const mi::Variable& variable) {
    return !variable.value || variable.value->starts_with("0x") || variable.value->starts_with('@') ||
           variable.type.ends_with('&');
}

std::string display_name(const std::string& name, int times_shadowed) {
    if (times_shadowed == 0) return name;
    return times_shadowed == 1 ? name + " (outer)" : fmt::format("{} (outer {})", name, times_shadowed);
}

std::vector<Variable> arguments_first(std::vector<Variable> variables, const std::vector<mi::Variable>& listed) {
    std::vector<Variable> ordered;
    for (const bool arguments : {true, false}) {
        for (std::size_t index = 0; index < listed.size(); ++index) {
            if (listed[index].is_argument == arguments) ordered.push_back(std::move(variables[index]));
        }
    }
    return ordered;
}

std::string unreliable_note(const std::string& callee, const std::string& subject) {
    return fmt::format(" (unreliable: {} may have overwritten {})", callee, subject);
}

/// The start of an expandable value's text, since its children show the rest.
std::string summarise(std::string text) {
    if (text.size() <= longest_summary) return text;
    std::size_t size = longest_summary;
    while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xc0) == 0x80) --size;
    text.resize(size);
    return text + "...";
}

}  // namespace

std::vector<Variable> Page::of(std::vector<Variable> all) const {
    all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(std::min(start, all.size())));
    if (count > 0 && count < all.size()) all.resize(count);
    return all;
}

Variable Values::describe(std::string name, const mi::Varobj& varobj, const Context& context,
                          const std::string& root) const {
    // The debugger gives an empty value, and no error, for memory that it cannot read.
    Variable variable{std::move(name), varobj.value.empty() ? "<unreadable>" : varobj.value, varobj.type};
    if (varobj.child_count == 0 || varobj.value.empty() || varobj.value == "0x0") return variable;
    Children::Kind kind = Children::Kind::members;
    if (varobj.value.starts_with('[')) kind = Children::Kind::elements;
    if (varobj.value.starts_with("0x")) kind = Children::Kind::pointee;
    variable.children = {kind, context, varobj.name, root, 0, varobj.child_count, selection_.writes()};
    return variable;
}

Task<std::vector<Variable>> Values::locals(Context context) {
    // One listing has the types, and the other the text of structs and arrays.
    std::vector<mi::Command> listings{commands::list_variables(commands::Values::simple),
                                      commands::list_variables(commands::Values::all)};
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(listings));
    const std::vector<mi::Variable> listed = mi::read_variables(replies[0].require());
    const std::vector<mi::Variable> printed = mi::read_variables(replies[1].record.results);

    std::vector<Variable> variables;
    std::vector<std::size_t> expandable;
    std::map<std::string, int> times_seen;
    for (const mi::Variable& local : listed) {
        const mi::Variable& best = printed.size() == listed.size() ? printed[variables.size()] : local;
        const int times_shadowed = times_seen[local.name]++;
        // An expression reaches only the innermost variable of a name.
        if (times_shadowed == 0 && may_have_children(local)) expandable.push_back(variables.size());
        variables.push_back({display_name(local.name, times_shadowed), best.value.value_or("{...}"), local.type});
    }
    co_await attach_children(context, variables, std::move(expandable));

    const std::string callee = co_await overwriting_callee(context);
    for (Variable& variable : variables) {
        if (!callee.empty() && gpu_->is_in_register(variable.type)) variable.value += unreliable_note(callee, "it");
    }
    co_return arguments_first(std::move(variables), listed);
}

Task<> Values::attach_children(Context context, std::vector<Variable>& variables, std::vector<std::size_t> indices) {
    std::vector<std::string> names;
    names.reserve(indices.size());
    for (const std::size_t index : indices) names.push_back(variables[index].name);
    const std::vector<std::optional<mi::Varobj>> created = co_await varobjs_.create(context, std::move(names));
    for (std::size_t position = 0; position < created.size(); ++position) {
        const std::optional<mi::Varobj>& varobj = created[position];
        Variable& variable = variables[indices[position]];
        if (!varobj || variable.value == "<optimized out>") continue;
        variable.children = describe({}, *varobj, context, varobj->name).children;
        if (variable.children)
            variable.value = is_too_large(variable.value) ? varobj->value : summarise(variable.value);
    }
}

Task<std::string> Values::overwriting_callee(Context context) {
    if (context.gpu_thread() == nullptr || context.frame == 0) co_return "";
    const Stacks::Stack stack = co_await stacks_.stack(context.thread, 1);
    const bool overwrites = !stack.frames.empty() && gpu_->overwrites_callers_registers(stack.frames.front());
    co_return overwrites ? stack.frames.front().function : "";
}

Task<> Values::mark_unreliable(Context context, std::string expression, Variable& result) {
    const std::string callee = co_await overwriting_callee(context);
    if (callee.empty()) co_return;
    const link::Reply listing = co_await selection_.read(context, commands::list_variables(commands::Values::simple));
    const std::vector<ExpressionToken> tokens = tokenize(expression);
    for (const mi::Variable& local : mi::read_variables(listing.require())) {
        if (!gpu_->is_in_register(local.type) || std::ranges::count(tokens, local.name, &ExpressionToken::text) == 0)
            continue;
        result.value += unreliable_note(callee, local.name);
        break;
    }
}

Task<Variable> Values::evaluate(Context context, std::string expression) {
    const std::string redirected = co_await device_memory_.redirect(context, expression);
    if (may_have_side_effects(expression)) {
        link::Request request{commands::evaluate(redirected), link::Effect::write};

        const link::Reply reply = co_await selection_.act(context, std::move(request));
        Variable result{std::move(expression), reply.require()["value"].text()};
        co_return result;
    }

    // Only the first says why it fails, and only the second has a type and children.
    std::vector<mi::Command> batch{commands::evaluate(redirected),
                                   commands::create_varobj(device_memory_.copy_if_on_device(context, redirected))};
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(batch));
    const std::optional<mi::Varobj> varobj = varobjs_.adopt(replies[1]);
    Variable result{expression};
    if (varobj) result = describe(expression, *varobj, context, varobj->name);
    if (!result.children || !is_too_large(replies[0].record.error_message()))
        result.value = replies[0].require()["value"].text();
    co_await mark_unreliable(context, std::move(expression), result);
    co_return result;
}

Task<std::vector<Variable>> Values::children(Children parent, Page page) {
    if (parent.writes_when_read != selection_.writes()) {
        const link::Reply updated = co_await selection_.read(parent.context, commands::update_varobj(parent.root));
        updated.require();
    }
    if (parent.kind == Children::Kind::pointee) co_return page.of(co_await pointee(parent));
    if (parent.kind == Children::Kind::members) co_return page.of(co_await members(parent));

    const std::size_t first = parent.first + std::min(page.start, parent.count);
    const std::size_t array_end = parent.first + parent.count;
    const std::size_t wanted_end = page.count == 0 ? array_end : std::min(first + page.count, array_end);
    const std::size_t end =
        std::min(wanted_end, first + (page.count == 0 ? most_elements_unasked : most_elements_asked));
    std::vector<Variable> variables = co_await elements(parent, first, end);
    if (end < wanted_end) {
        Children rest = parent;
        rest.first = end;
        rest.count = wanted_end - end;
        variables.push_back(
            {fmt::format("[{}..{}]", end, wanted_end - 1), fmt::format("{} more", rest.count), {}, rest});
    }
    co_return variables;
}

Task<std::string> Values::expression_of(Children parent) {
    const link::Reply reply = co_await selection_.read(parent.context, commands::varobj_expression(parent.varobj));
    co_return "(" + DeviceMemory::original_of(reply.require()["path_expr"].text()) + ")";
}

Task<std::vector<Variable>> Values::members(Children parent) {
    const link::Reply listing =
        co_await selection_.read(parent.context, commands::list_children(parent.varobj, 0, parent.count));
    const std::vector<mi::Varobj> direct = mi::read_children(listing.require());
    std::vector<mi::Command> group_listings;
    for (const mi::Varobj& child : direct) {
        if (child.is_access_group())
            group_listings.push_back(commands::list_children(child.name, 0, child.child_count));
    }
    const std::vector<link::Reply> groups = co_await selection_.read(parent.context, std::move(group_listings));

    std::vector<Variable> variables;
    auto group = groups.begin();
    for (const mi::Varobj& child : direct) {
        const std::vector<mi::Varobj> found =
            child.is_access_group() ? mi::read_children((group++)->require()) : std::vector{child};
        for (const mi::Varobj& member : found) {
            variables.push_back(describe(member.expression, member, parent.context, parent.root));
        }
    }
    co_return variables;
}

Task<std::vector<Variable>> Values::pointee(Children parent) {
    if (device_memory_.needs_redirect(parent.context)) {
        const std::string object = "*" + co_await expression_of(parent);
        const std::string redirected = co_await device_memory_.redirect_object(parent.context, object);
        if (redirected != object) {
            std::vector<Variable> on_device(1);
            on_device[0] = co_await evaluate(parent.context, redirected);
            on_device[0].name = "* (on the device)";
            co_return on_device;
        }
    }
    co_return co_await members(std::move(parent));
}

Task<std::vector<Variable>> Values::elements(Children parent, std::size_t first, std::size_t end) {
    std::vector<Variable> variables;
    if (first >= end) co_return variables;
    const std::size_t array_end = parent.first + parent.count;
    const std::size_t first_page = first - (first % page_size);
    const bool sliced = array_end > longest_unsliced;
    std::string array;
    if (sliced) array = co_await expression_of(parent);

    std::vector<std::string> slices;
    std::vector<mi::Command> listings;
    for (std::size_t page = first_page; page < end; page += page_size) {
        const std::size_t size = std::min(page_size, array_end - page);
        if (sliced) {
            slices.push_back(
                device_memory_.copy_if_on_device(parent.context, fmt::format("{}[{}]@{}", array, page, size)));
        } else {
            listings.push_back(commands::list_children(parent.varobj, page, page + size));
        }
    }
    std::vector<std::string> roots(listings.size(), parent.root);
    const std::vector<std::optional<mi::Varobj>> created = co_await varobjs_.create(parent.context, slices);
    for (const std::optional<mi::Varobj>& varobj : created) {
        if (!varobj) throw Error(ErrorId::debugger_refused, "The debugger cannot read " + slices[roots.size()] + ".");
        roots.push_back(varobj->name);
        listings.push_back(commands::list_children(varobj->name, 0, varobj->child_count));
    }

    const std::vector<link::Reply> pages = co_await selection_.read(parent.context, std::move(listings));
    for (std::size_t page = 0; page < pages.size(); ++page) {
        std::size_t index = first_page + (page * page_size);
        for (const mi::Varobj& element : mi::read_children(pages[page].require())) {
            if (index >= first && index < end) {
                variables.push_back(describe(fmt::format("[{}]", index), element, parent.context, roots[page]));
            }
            ++index;
        }
    }
    co_return variables;
}

}  // namespace gpudap::debugger
