#include "session/inspection/expressions.hpp"

#include <utility>

#include "base/error.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"

namespace gpudap::session {

Task<debugger::Variable> evaluate(Debuggee& debuggee, debugger::Context context, std::string text) {
    // `count,x` asks for hexadecimal, as it does in cppdbg.
    if (text.ends_with(",x") || text.ends_with(",h")) {
        text.resize(text.size() - 2);
        context.hex = true;
    }
    if (context.forbids_calls && debugger::acts_on_program(text))
        throw Error(ErrorId::invalid_request, "A hover does not assign or call. Evaluate this in the console.");
    return debuggee.debugger().values().evaluate(context, expr::expand_count_suffix(text));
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
