#include "session/inspection/expressions.hpp"

#include <optional>
#include <utility>

#include "base/error.hpp"
#include "debugger/values/maths_calls.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"

namespace gpudap::session {

namespace {

Task<debugger::Variable> evaluate_in_format(debugger::Values& values, debugger::Context context, expr::Sides sides) {
    debugger::Context formatted = context.in_decimal();
    // The debugger has no binary radix, and its hexadecimal shows every bit.
    formatted.hex = sides.right != "d";
    debugger::Variable result = co_await values.evaluate(formatted, expr::expand_count_suffix(sides.left));
    if (sides.right == "b" || sides.right == "o")
        result.value = debugger::hexadecimal_as(result.value, sides.right == "b" ? 2 : 8);
    co_return result;
}

}  // namespace

Task<debugger::Variable> evaluate(Debuggee& debuggee, debugger::Context context, std::string text) {
    if (context.forbids_calls && debugger::acts_on_program(text))
        throw Error(ErrorId::invalid_request, "A hover does not assign or call. Evaluate this in the console.");
    debugger::Values& values = debuggee.debugger().values();
    const std::optional<expr::Sides> format = expr::split_format_suffix(text);
    const std::string counted = expr::expand_count_suffix(text);
    if (!format) co_return co_await values.evaluate(context, counted);
    // `p,d` shows `d` elements where there is such a variable and `p` has elements.
    if (counted != text && format->right != "x" && format->right != "h") {
        try {
            co_return co_await values.evaluate(context, counted);
        } catch (const Error& error) {
            if (error.is_of_link()) throw;
        }
    }
    co_return co_await evaluate_in_format(values, context, *format);
}

Task<debugger::Variable> assign(Debuggee& debuggee, debugger::Context context, std::string place, std::string value) {
    require_changeable(debuggee);
    if (place.empty() || expr::assigns_or_calls(place))
        throw Error(ErrorId::invalid_request, "'expression' must name a place, with no call or assignment in it.");
    const debugger::Variable target{.name = place, .path = place};
    co_await debuggee.debugger().values().assign(context, target, std::move(value));
    co_return co_await debuggee.debugger().values().evaluate(context, place);
}

void require_changeable(Debuggee& debuggee) {
    if (debuggee.debugger().run().is_core_dump()) throw Error(ErrorId::wrong_state, "A core dump cannot be changed.");
}

}  // namespace gpudap::session
