#include "debugger/values/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <iterator>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/containers/container_layouts.hpp"
#include "debugger/values/corrections/inherited_members.hpp"
#include "debugger/values/corrections/pointer_casts.hpp"
#include "debugger/values/device/staged_object.hpp"
#include "debugger/values/maths_calls.hpp"
#include "debugger/values/references.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

namespace commands = mi::commands;

constexpr std::size_t most_characters_shown = std::size_t{1} << 20;

/// If such an expression has failed, a part of it may have run, so it is not tried again.
bool may_act_before_its_end(const std::string& expression) {
    const expr::Tree tree = expr::parse(expression);
    if (!tree.root || !expr::is_write(*tree.root)) return acts_on_program(expression);
    return std::ranges::any_of(tree.root->operands, [&](const expr::Node& operand) {
        return acts_on_program(std::string(tree.text(operand)));
    });
}

}  // namespace

Task<std::vector<bool>> Values::are_misplaced(Context context, std::vector<std::string> names) {
    std::vector<bool> misplaced(names.size());
    if (context.gpu_thread() == nullptr || storage_.why_shared_is_unreadable().empty()) co_return misplaced;
    std::vector<mi::Command> questions;
    questions.reserve(names.size());
    for (const std::string& name : names) questions.push_back(commands::evaluate("&" + name));
    const std::vector<link::Reply> replies = co_await selection_.read(context.without_calls(), std::move(questions));
    for (std::size_t index = 0; index < replies.size(); ++index) {
        const std::string address = replies[index].record.results["value"].text();
        misplaced[index] = storage_.space_of_address(address) == MemorySpace::shared && address_in(address) == 0;
    }
    co_return misplaced;
}

Task<> Values::require_readable(Context context, std::string expression) {
    co_await require_placed(context, expression);
    co_await host_names_.require_none(context, std::move(expression));
}

Task<> Values::require_placed(Context context, std::string expression) {
    const std::vector<bool> misplaced = co_await are_misplaced(context, expr::names_in(expression));
    if (std::ranges::count(misplaced, true) > 0)
        throw Error(ErrorId::unsupported, std::string(storage_.why_shared_is_unreadable()));
}

Task<> Values::require_intact(Context context, std::string expression) {
    const std::optional<OverwrittenVariables::Loss> loss = co_await overwritten_.first_in(context, expression);
    if (loss) throw Error(ErrorId::debugger_refused, fmt::format("'{}' has no value: {}.", loss->name, loss->reason));
}

Task<Computable> Values::prepare_checked(Context context, std::string expression) {
    co_await host_names_.require_none(context, expression);
    if (device_memory_.needs_redirect(context)) {
        const std::vector<link::Reply> probed = co_await selection_.read(
            context.without_calls(), device_memory_.addresses().probes_for(possible_references_in(expression)));
        if (AddressFinder::shows_device(probed))
            expression = co_await spell_out_references(selection_, storage_, context, expression);
    }
    co_return co_await prepare(context, std::move(expression));
}

Task<Computable> Values::prepare(Context context, std::string expression) {
    co_await require_placed(context, expression);
    co_await require_intact(context, expression);
    co_await require_readable_shapes(selection_, context, expression);
    const std::optional<expr::Sides> sides = expr::split_assignment(expression);
    std::string redirected;
    if (context.gpu_thread() != nullptr) {
        redirected = co_await kernel_arguments_.spell_out(context.thread, expression);
        redirected = co_await register_pairs_.correct(context, std::move(redirected));
        redirected = co_await correct_addresses_of_references(selection_, storage_, context, std::move(redirected));
        redirected = co_await keep_spaces_in_casts(selection_, storage_, context, std::move(redirected));
    } else if (sides && device_memory_.needs_redirect(context)) {
        redirected = co_await device_memory_.assignment(context, sides->left, sides->right);
    } else {
        redirected = co_await device_memory_.redirect(context, expression);
    }
    Computable computable = co_await make_computable(selection_, context, redirected);
    // What a redirect assigns to the debugger's own variables is no effect on the program.
    if (computable.text == redirected) {
        computable.effects = expr::effects_of(expr::parse(expression));
    } else if (redirected != expression) {
        const Computable as_typed = co_await make_computable(selection_, context, expression);
        computable.effects = as_typed.effects;
    }
    co_return computable;
}

Task<std::string> Values::with_places_spelled_out(Context context, std::string expression) {
    expression = co_await kernel_arguments_.spell_out(context.thread, std::move(expression));
    co_return co_await keep_spaces_in_casts(selection_, storage_, context, std::move(expression));
}

Task<Computable> Values::for_many_threads(Context context, std::string expression) {
    std::string kept = co_await with_places_spelled_out(context, std::move(expression));
    co_return co_await spell_out_calls(selection_, context, std::move(kept));
}

Task<Variable> Values::evaluate(Context context, std::string expression) {
    // The Python that stands in for a container's `size` gives a signed number.
    if (context.on_host() && computes_with_size(expression)) {
        std::string reached = co_await reach_into_containers(selection_, context, expression);
        Variable typed{.name = expression, .path = expression};
        if (reached != expression) co_return co_await follow(context, std::move(typed), std::move(reached));
    }
    std::exception_ptr failure;
    std::string message;
    try {
        co_return co_await evaluate_as_typed(context, expression);
    } catch (const Error& error) {
        if (error.is_of_link()) throw;
        failure = std::current_exception();
        message = error.what();
    }
    const std::optional<std::string> inherited = co_await reach_into_bases(selection_, context, expression, message);
    if (!inherited && !is_about_missing_call(message)) std::rethrow_exception(failure);
    const std::string reached = co_await reach_into_containers(selection_, context, inherited.value_or(expression));
    if (reached == expression && context.gpu_thread() != nullptr)
        throw Error(ErrorId::unsupported, std::string(no_calls_on_gpu));
    if (reached == expression || may_act_before_its_end(reached)) std::rethrow_exception(failure);
    Variable result = co_await evaluate(context, reached);
    result.name = std::move(expression);
    co_return result;
}

Task<Variable> Values::evaluate_as_typed(Context context, std::string expression) {
    // An expression that only reads is checked in the batch that evaluates it.
    const bool is_checked_first = acts_on_program(expression);
    Computable computable;
    if (is_checked_first) {
        computable = co_await prepare_checked(context, expression);
    } else {
        computable = co_await prepare(context, expression);
    }
    const std::string& redirected = computable.text;
    const expr::Effects effects = computable.effects;
    if (effects == expr::Effects::assigns_or_calls) co_return co_await run_once(context, expression, redirected);

    // What may be a call is first read with calls forbidden, so that the debugger tells a call from a cast.
    const Context reading = effects == expr::Effects::possible_call ? context.without_calls() : context;
    // Only the evaluation says why it fails, and only the variable object has a type and children.
    const std::string copy = copy_if_cast(storage_, device_memory_.copy_if_on_device(context, redirected));
    std::vector<mi::Command> batch{commands::evaluate(redirected), commands::create_varobj(copy)};
    const HostNames::Inquiry inquiry = host_names_.inquire(context, expression);
    batch.insert(batch.end(), inquiry.questions.begin(), inquiry.questions.end());
    const std::size_t first_probe = batch.size();
    if (device_memory_.needs_redirect(context) && !is_checked_first)
        std::ranges::move(device_memory_.addresses().probes_for(possible_references_in(expression)),
                          std::back_inserter(batch));
    const std::vector<link::Reply> replies = co_await selection_.read_with_console(reading, std::move(batch));
    const std::optional<mi::Varobj> varobj = varobjs_.adopt(replies[1]);
    co_await host_names_.judge(context, inquiry.names, std::span(replies).subspan(2));
    if (reading != context && refused_to_call(replies[0])) co_return co_await run_once(context, expression, redirected);
    const bool is_reference = is_bare_reference(replies[0].record.results["value"].text());
    if (is_reference && context.gpu_thread() == nullptr) {
        Variable reference{.name = expression, .type = varobj ? varobj->type : "", .path = expression};
        co_return co_await follow(reading, std::move(reference), referent_expression(expression, true));
    }
    if (AddressFinder::shows_device(std::span(replies).subspan(first_probe))) {
        std::string spelled = co_await spell_out_references(selection_, storage_, context, expression);
        Variable typed{.name = expression, .path = expression};
        if (spelled != expression) co_return co_await follow(context, std::move(typed), std::move(spelled));
    }
    const std::string place = staged::place_loaded_by(redirected).value_or(redirected);
    // After a staged read has failed, its variable object describes the one before.
    const bool is_described = varobj && place == redirected;
    if (!is_described && is_too_large(replies[0].record.error_message()) && expr::split_repeat(place))
        co_return co_await long_array(context, std::move(expression), place);
    std::vector<Variable> results{{.name = expression, .path = expression, .expression = copy}};
    Variable& result = results[0];
    if (varobj) result = presenter_.describe(result, *varobj, context, nullptr);
    if (!result.children || !is_too_large(replies[0].record.error_message()))
        result.value = replies[0].require()["value"].text();
    if (is_reference) {
        const link::Reply referent =
            co_await selection_.read(reading, commands::evaluate(referent_expression(redirected, false)));
        result.value = referent.require()["value"].text();
    }
    if (computable.is_never_negative && result.value.starts_with("-nan")) result.value.erase(0, 1);
    // A copy has no address, so the result keeps the original.
    result.expression = redirected;
    co_await presenter_.refine(context, results);
    co_await open_containers(context, results);
    co_await show_all_characters(context, result);
    if (selection_.is_masked(context)) result.value += masked_note;
    co_return std::move(result);
}

Task<Variable> Values::run_once(Context context, std::string expression, std::string redirected) {
    link::Request request{commands::evaluate(redirected), link::Effect::write};
    const link::Reply reply = co_await selection_.act(context, std::move(request));
    Variable result{std::move(expression), reply.require()["value"].text()};
    if (is_bare_reference(result.value) && context.on_host()) {
        // Asking for the type runs nothing a second time.
        std::string referent =
            fmt::format("*(__typeof__(&({}))){:#x}", redirected, address_in(result.value).value_or(0));
        if (device_memory_.needs_redirect(context))
            referent = co_await device_memory_.redirect_object(context, referent);
        const link::Reply value = co_await selection_.read(
            context.without_calls(), commands::evaluate(device_memory_.copy_if_on_device(context, referent)));
        if (!value.failed()) result.value = value.record.results["value"].text();
    }
    std::vector<PointerText::Value> texts{{&result.value}};
    co_await pointer_text_.correct(context.without_calls(), std::move(texts));
    co_return result;
}

Task<Variable> Values::follow(Context context, Variable reference, std::string referent) {
    Variable result = co_await evaluate(context, std::move(referent));
    result.name = std::move(reference.name);
    result.path = std::move(reference.path);
    if (!reference.type.empty()) result.type = std::move(reference.type);
    if (result.children && result.children->path == referent_expression(result.path, true))
        result.children->path = result.path;
    co_return result;
}

// The debugger would read all of `p[0]@N` at once, so its elements are reached through a pointer to the first.
Task<Variable> Values::long_array(Context context, std::string path, std::string expression) {
    const expr::Sides sides = expr::split_repeat(expression).value_or(expr::Sides());
    const std::string start = "&" + expr::as_operand(sides.left);
    std::string preview = sides.left + "@8";
    if (staged::is_place(preview)) preview = device_memory_.copy_if_on_device(context, preview);
    std::vector<mi::Command> batch{commands::evaluate(sides.right), commands::create_varobj(start),
                                   commands::evaluate(preview)};
    const std::vector<link::Reply> replies = co_await selection_.read(context.without_calls(), std::move(batch));
    const std::optional<mi::Varobj> first = varobjs_.adopt(replies[1]);
    const std::vector<std::uint64_t> count = numbers_in(replies[0].require()["value"].text());
    if (!first || count.size() != 1)
        throw Error(ErrorId::debugger_refused, "'" + path + "' is not an array in memory.");

    Variable array = presenter_.describe({.name = path, .path = path}, *first, context, nullptr);
    array.type = fmt::format("{}[{}]", array.type.substr(0, array.type.rfind('*')), count[0]);
    array.value = replies[2].record.results["value"].text();
    array.value.insert(array.value.size() - (array.value.ends_with('}') ? 1 : 0), "...");
    array.expression = expression;
    array.children = {.kind = Children::Kind::elements,
                      .context = context,
                      .count = count[0],
                      .path = "&" + expr::as_operand(expr::split_repeat(path).value_or(sides).left),
                      .expression = start};
    co_await show_all_characters(context, array);
    co_return array;
}

// A log in a buffer has NULs between its lines, and the debugger stops at 200 characters.
Task<> Values::show_all_characters(Context context, Variable& array) {
    const std::size_t count = array.children ? array.children->count : 0;
    if (array.type.find("char [") == std::string::npos || !array.value.ends_with("...") ||
        count > most_characters_shown)
        co_return;
    const std::vector<std::string> lines{"with max-value-size unlimited -- with print elements unlimited -- output " +
                                         array.expression};
    const std::vector<link::Reply> replies = co_await selection_.read_console(context.without_calls(), lines);
    if (!replies[0].failed()) array.value = replies[0].console;
}

Task<> Values::assign(Context context, Variable target, std::string value) {
    if (target.path.empty() && target.varobj.empty()) {
        throw Error(ErrorId::unsupported,
                    "'" + target.name + "' cannot be changed: no expression reaches it from here.");
    }
    const std::string whole = target.path.empty() ? value : target.path + " = " + value;
    co_await require_readable(context, whole);
    co_await require_intact(context, whole);
    if (!target.path.empty() && expr::may_have_side_effects(target.path)) {
        // The caller reads the target back, which would repeat a call in it.
        const link::Reply trial = co_await selection_.read(context.without_calls(), commands::evaluate(target.path));
        if (refused_to_call(trial)) trial.require();
    }
    link::Request request{commands::assign_varobj(target.varobj, value), link::Effect::write};
    if (!target.path.empty()) {
        std::string assignment = co_await device_memory_.assignment(context, target.path, value);
        assignment = co_await register_pairs_.correct(context, std::move(assignment));
        assignment = co_await keep_spaces_in_casts(selection_, storage_, context, std::move(assignment));
        const Computable computable = co_await make_computable(selection_, context, assignment);
        request.command = commands::evaluate(computable.text);
    }
    const link::Reply reply = co_await selection_.act(context, std::move(request));
    if (reply.failed() && !target.path.empty() && !acts_on_program(value)) {
        const std::optional<std::string> inherited =
            co_await reach_into_bases(selection_, context, whole, reply.record.error_message());
        if (const std::optional<expr::Sides> sides = expr::split_assignment(inherited.value_or(""))) {
            target.path = sides->left;
            co_return co_await assign(context, std::move(target), sides->right);
        }
    }
    if (!target.path.empty() && is_about_missing_call(reply.record.error_message()) && !acts_on_program(value)) {
        const std::string place = co_await reach_into_containers(selection_, context, target.path);
        value = co_await reach_into_containers(selection_, context, std::move(value));
        if (place + " = " + value != whole) {
            target.path = place;
            co_return co_await assign(context, std::move(target), std::move(value));
        }
    }
    reply.require();
}

void Values::note_return(const AnyThread& thread, const std::string& variable) {
    returned_to_ = {thread};
    return_variable_ = variable;
}

void Values::forget() {
    varobjs_.delete_all();
    device_memory_.forget();
    overwritten_.forget();
    return_variable_.clear();
    recalls_shapes_ = true;
}

}  // namespace gpudap::debugger
