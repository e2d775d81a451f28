#include "debugger/values/expander.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/generated_names.hpp"
#include "base/error.hpp"
#include "debugger/values/corrections/pointer_casts.hpp"
#include "debugger/values/device/staged_object.hpp"
#include "expr/forms.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// Children are read in pages of our own, so that a recording serves clients that page differently.
constexpr std::size_t page_size = 100;
/// The debugger builds every child of an array even to list one, so longer arrays are read through slices.
constexpr std::size_t longest_unsliced = 1000;
constexpr std::size_t most_elements_unasked = 1000;
constexpr std::size_t most_elements_asked = 10'000;

/// This builds the expression for a child of the struct or pointer `parent`.
std::string member_of(const std::string& parent, bool is_pointer, const mi::Varobj& child) {
    if (parent.empty()) return {};
    const std::string operand = expr::as_operand(parent);
    std::string object = is_pointer ? "*" + operand : parent;
    const std::string& name = child.expression;
    if (name.starts_with('*') || name.starts_with("<anonymous ")) return object;
    // A base class is named by its type.
    if (name == child.type) return fmt::format("({}){}", name, is_pointer ? object : operand);
    return operand + (is_pointer ? "->" : ".") + name;
}

std::string element_of(const std::string& array, std::size_t index) {
    return array.empty() ? "" : fmt::format("{}[{}]", expr::as_operand(array), index);
}

Variable element_named(const Children& parent, std::size_t index) {
    return {.name = fmt::format("[{}]", index),
            .path = element_of(parent.path, index),
            .expression = element_of(parent.expression, index)};
}

/// A printer gives a map's keys and values in turn.
std::vector<Variable> pair_up(std::vector<Variable> halves, std::size_t first) {
    std::vector<Variable> entries;
    for (std::size_t index = 0; index + 1 < halves.size(); index += 2) {
        Variable& key = halves[index];
        Variable& value = halves[index + 1];
        value.name = "[" + key.value + "]";
        if (key.children) {
            key.name = fmt::format("[{}] key", (first + index) / 2);
            value.name = fmt::format("[{}] value", (first + index) / 2);
            entries.push_back(std::move(key));
        }
        entries.push_back(std::move(value));
    }
    return entries;
}

}  // namespace

Task<Children> Expander::with_varobj(Children parent) {
    const link::Reply reply = co_await selection_.read(parent.context, mi::commands::create_varobj(parent.expression));
    reply.require();
    const mi::Varobj varobj = varobjs_.adopt(reply).value_or(mi::Varobj());
    parent.varobj = parent.root = varobj.name;
    parent.count = varobj.child_count;
    parent.writes_when_read = selection_.writes();
    parent.is_deferred = false;
    co_return parent;
}

Task<std::vector<Variable>> Expander::children(Children parent, Page page) {
    if (parent.is_deferred) parent = co_await with_varobj(parent);
    if (!parent.root.empty() && parent.writes_when_read != selection_.writes()) {
        const link::Reply updated = co_await selection_.read(parent.context, mi::commands::update_varobj(parent.root));
        updated.require();
    }
    std::vector<Variable> variables;
    switch (parent.kind) {
        case Children::Kind::members: variables = page.of(co_await members(parent)); break;
        case Children::Kind::pointee: variables = page.of(co_await pointee(parent)); break;
        case Children::Kind::printed: variables = page.of(co_await printed(parent)); break;
        case Children::Kind::elements: variables = co_await elements(parent, page); break;
    }
    co_await presenter_.refine(parent.context, variables);
    co_return variables;
}

Task<std::vector<Variable>> Expander::members(Children parent) {
    const link::Reply listing =
        co_await selection_.read(parent.context, mi::commands::list_children(parent.varobj, 0, parent.count));
    const std::vector<mi::Varobj> direct = mi::read_children(listing.require());
    std::vector<mi::Command> group_listings;
    for (const mi::Varobj& child : direct) {
        if (child.is_access_group())
            group_listings.push_back(mi::commands::list_children(child.name, 0, child.child_count));
    }
    const std::vector<link::Reply> groups = co_await selection_.read(parent.context, std::move(group_listings));

    const bool is_pointer = parent.kind == Children::Kind::pointee;
    std::vector<Variable> variables;
    auto group = groups.begin();
    for (const mi::Varobj& child : direct) {
        const std::vector<mi::Varobj> found =
            child.is_access_group() ? mi::read_children((group++)->require()) : std::vector{child};
        for (const mi::Varobj& member : found) {
            // A bit-field with no name is only padding.
            if (member.expression.empty()) continue;
            Variable named{.name = backend::base_class_behind(member.expression).value_or(member.expression),
                           .path = member_of(parent.path, is_pointer, member),
                           .expression = member_of(parent.expression, is_pointer, member)};
            variables.push_back(presenter_.describe(std::move(named), member, parent.context, &parent));
        }
    }
    co_return variables;
}

Task<std::vector<Variable>> Expander::pointee(Children parent) {
    const std::string object = "*" + expr::as_operand(parent.expression);
    std::string redirected = copy_if_cast(storage_, object);
    try {
        if (device_memory_.needs_redirect(parent.context))
            redirected = co_await device_memory_.redirect_object(parent.context, object);
    } catch (const Error& error) {
        if (error.id() != ErrorId::debugger_refused) throw;
        std::vector<Variable> reason{{.name = "*", .value = fmt::format("<{}>", error.what())}};
        co_return reason;
    }
    if (redirected == object) co_return co_await members(std::move(parent));

    const std::string copy = device_memory_.copy_if_on_device(parent.context, redirected);
    const link::Reply created = co_await selection_.read(parent.context, mi::commands::create_varobj(copy));
    created.require();
    Variable named{.name = "* (on the device)", .path = "*" + expr::as_operand(parent.path), .expression = copy};
    std::vector<Variable> on_device;
    if (const std::optional<mi::Varobj> varobj = varobjs_.adopt(created))
        on_device.push_back(presenter_.describe(std::move(named), *varobj, parent.context, nullptr));
    co_return on_device;
}

Task<std::vector<Variable>> Expander::printed(Children parent) {
    const std::size_t end = parent.first + (2 * page_size);
    // Without the range, an update would walk all the children, and those of a garbage list never end.
    std::vector<mi::Command> batch{mi::commands::limit_varobj_updates(parent.varobj, end),
                                   mi::commands::list_children(parent.varobj, parent.first, end)};
    const std::vector<link::Reply> replies = co_await selection_.read(parent.context, std::move(batch));
    const mi::Value& listing = replies[1].require();
    std::vector<Variable> variables;
    for (const mi::Varobj& child : mi::read_children(listing)) {
        Variable named{child.expression};
        variables.push_back(presenter_.describe(std::move(named), child, parent.context, &parent));
    }
    if (listing["displayhint"].text() == "map") variables = pair_up(std::move(variables), parent.first);
    if (listing["has_more"].text() == "1") {
        Children rest = parent;
        rest.first = end;
        variables.push_back({"[more]", "...", {}, rest});
    }
    co_return variables;
}

Task<std::vector<Variable>> Expander::elements(Children parent, Page page) {
    const std::size_t first = parent.first + std::min(page.start, parent.count);
    const std::size_t array_end = parent.first + parent.count;
    const std::size_t wanted_end = page.count == 0 ? array_end : std::min(first + page.count, array_end);
    const std::size_t end =
        std::min(wanted_end, first + (page.count == 0 ? most_elements_unasked : most_elements_asked));
    const bool sliced = parent.varobj.empty() || (array_end > longest_unsliced && !parent.expression.empty());

    std::vector<Variable> variables;
    for (std::size_t start = first - (first % page_size); first < end && start < end; start += page_size) {
        const std::size_t stop = std::min(start + page_size, array_end);
        std::vector<Variable> found;
        if (sliced) {
            found = co_await sliced_elements(parent, start, stop);
        } else {
            found = co_await listed_elements(parent, start, stop);
        }
        for (std::size_t index = std::max(start, first); index < std::min(start + found.size(), end); ++index)
            variables.push_back(std::move(found[index - start]));
    }
    if (end < wanted_end) {
        Children rest = parent;
        rest.first = end;
        rest.count = wanted_end - end;
        variables.push_back(
            {fmt::format("[{}..{}]", end, wanted_end - 1), fmt::format("{} more", rest.count), {}, rest});
    }
    co_return variables;
}

Task<std::vector<Variable>> Expander::listed_elements(Children parent, std::size_t first, std::size_t end) {
    const link::Reply listing =
        co_await selection_.read(parent.context, mi::commands::list_children(parent.varobj, first, end));
    std::vector<Variable> variables;
    for (const mi::Varobj& element : mi::read_children(listing.require()))
        variables.push_back(
            presenter_.describe(element_named(parent, first + variables.size()), element, parent.context, &parent));
    co_return variables;
}

Task<std::vector<Variable>> Expander::sliced_elements(Children parent, std::size_t first, std::size_t end) {
    const std::string array = DeviceMemory::original_of(parent.expression);
    std::vector<std::string> expressions{
        device_memory_.copy_if_on_device(parent.context, fmt::format("{}@{}", element_of(array, first), end - first))};
    std::vector<std::optional<mi::Varobj>> created = co_await varobjs_.create(parent.context, expressions);
    if (staged::is_place(array)) {
        // A staged read that fails still makes a variable object.
        const link::Reply trial =
            co_await selection_.read(parent.context, mi::commands::evaluate(expressions[0] + ", 0"));
        if (trial.failed()) created[0].reset();
    }
    std::vector<Variable> variables;
    if (const std::optional<mi::Varobj> slice = created[0]) {
        Children within = parent;
        within.root = slice->name;
        const link::Reply listing =
            co_await selection_.read(parent.context, mi::commands::list_children(within.root, 0, end - first));
        for (const mi::Varobj& element : mi::read_children(listing.require())) {
            Variable named = element_named(parent, first + variables.size());
            named.expression =
                device_memory_.copy_if_on_device(parent.context, element_of(array, first + variables.size()));
            variables.push_back(presenter_.describe(std::move(named), element, parent.context, &within));
        }
        co_return variables;
    }

    // A slice of large elements is more than the debugger will hold, and one that runs off the memory fails whole.
    expressions.clear();
    for (std::size_t index = first; index < end; ++index)
        expressions.push_back(device_memory_.copy_if_on_device(parent.context, element_of(array, index)));
    created = co_await varobjs_.create(parent.context, expressions);
    for (const std::optional<mi::Varobj>& element : created) {
        Variable named = element_named(parent, first + variables.size());
        named.expression = expressions[variables.size()];
        variables.push_back(
            presenter_.describe(std::move(named), element.value_or(mi::Varobj{}), parent.context, nullptr));
    }
    co_return variables;
}

}  // namespace gpudap::debugger
