#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "debugger/breakpoints/bindings.hpp"
#include "debugger/run/stop.hpp"
#include "debugger/symbols/symbols.hpp"
#include "debugger/values/values.hpp"

namespace gpudap::debugger {

/// The judge applies to the halted thread what the debugger knows nothing of: hit counts, log messages and withheld
/// conditions. On the GPU it passes over the breakpoints that are searched.
class HitJudge {
public:
    using Printer = std::function<void(const std::string&)>;

    HitJudge(Bindings& bindings, Selection& selection, Stacks& stacks, Symbols& symbols, Values& values, Printer print)
        : bindings_(bindings),
          selection_(selection),
          stacks_(stacks),
          symbols_(symbols),
          values_(values),
          print_(std::move(print)) {}

    /// This looks at where a new breakpoint lies, if its condition depends on that. `selected` is the thread in whose
    /// innermost frame the debugger has read a data breakpoint's condition.
    Task<> study(SharedBinding binding, AnyThread selected);

    /// This counts the hit, prints its log messages, and says whether the program should go on as if nothing had
    /// happened. If not, `stop` is left naming the breakpoint that wants it. Call it once per halt.
    Task<bool> passes(Stop& stop);
    /// A hit is astray if it is only of a kernel's breakpoint that has slid into host code.
    Task<bool> is_astray(Binding& binding, AnyThread thread);

    /// The result is one line, which for a GPU thread starts with its coordinates.
    Task<std::string> fill_in(std::vector<LogPiece> message, Context context);

private:
    Task<Variable> evaluate_past_breakpoints(Context context, std::string text);
    Task<bool> meets_condition(Binding& binding, Stop& stop);
    Task<Context> frame_for_condition(const Binding& binding, AnyThread thread);
    /// The result is the text that the adapter must test at this hit, and is empty if the debugger has tested it all.
    Task<std::string> text_to_test(Binding& binding, Context context);
    /// The result says whether the search or the debugger is to judge the threads that wait there.
    bool hand_over_gpu_hit(Binding& binding);
    void explain_gpu_hits();

    Bindings& bindings_;
    Selection& selection_;
    Stacks& stacks_;
    Symbols& symbols_;
    Values& values_;
    Printer print_;
    bool gpu_hits_explained_ = false;
};

}  // namespace gpudap::debugger
