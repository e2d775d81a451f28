#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/interfaces/storage.hpp"
#include "debugger/selection.hpp"
#include "debugger/values/device/pointer_text.hpp"
#include "debugger/values/variable.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {

/// A presenter turns the debugger's text for a value into one that reads well. Some debuggers lack Python, so it uses
/// none.
class Presenter {
public:
    Presenter(Selection& selection, PointerText& pointer_text, const backend::Storage& storage)
        : selection_(selection), pointer_text_(pointer_text), storage_(storage) {}

    /// This fills in `variable`, whose names are set, from its variable object. `parent` is null for an outermost one.
    Variable describe(Variable variable, const mi::Varobj& varobj, const Context& context,
                      const Children* parent) const;
    /// This sets the memory of a variable that has no children, and so no variable object.
    void point_at_memory(Variable& variable, const Context& context) const;

    /// This reads what `describe` cannot tell: addresses, and the contents of tuples, vectors and strings. What cannot
    /// be read stays as it is.
    Task<> refine(Context context, std::vector<Variable>& variables);

private:
    enum class Shape : std::uint8_t { other, tuple, vector, string };
    struct Subject {
        Variable* variable;
        Shape shape;
    };

    std::string plain_type(const Variable& variable) const;
    Shape shape_of(const Variable& variable) const;
    std::optional<mi::Command> first_question(const Variable& variable, Shape shape) const;
    std::optional<mi::Command> take_first_answer(const Context& context, Variable& variable, Shape shape,
                                                 const std::string& answer) const;

    Selection& selection_;
    PointerText& pointer_text_;
    const backend::Storage& storage_;
};

}  // namespace gpudap::debugger
