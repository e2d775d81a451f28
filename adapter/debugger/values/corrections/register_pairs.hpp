#pragma once

#include <map>
#include <string>
#include <vector>

#include "backend/interfaces/storage.hpp"
#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// A 64-bit variable lies in two registers, and a debugger may misread it in two ways. It reads a caller's from the
/// registers as they are now, although a callee has saved and reused them. And after the variable's last use, when only
/// the lower register is still known, it takes the next one for the upper.
class RegisterPairs {
public:
    RegisterPairs(Selection& selection, const backend::Storage& storage) : selection_(selection), storage_(storage) {}

    struct Pair {
        std::string name;
        /// These are the debugger's names for the lower register and the upper one.
        std::vector<std::string> registers;
        bool is_reference = false;
        bool is_real = false;
    };
    /// A layout holds for any thread that is at the same place in the frame's function.
    struct Layout {
        /// These variables have lost their upper half.
        std::vector<std::string> halved;
        /// An innermost frame lists none, since the debugger reads those rightly.
        std::vector<Pair> pairs;
    };
    Task<Layout> layout_of(Context context, std::vector<std::string> names);
    /// This gives, for each variable that the debugger misreads in this thread, an expression with its true value.
    Task<std::map<std::string, std::string>> true_values(Context context, std::vector<Pair> pairs);
    /// This puts those in place of the names. It throws Error if the expression names a halved variable.
    Task<std::string> correct(Context context, std::string expression);

private:
    Task<std::vector<Pair>> references_among(Context context, std::vector<std::string> names);
    Task<> mark_reals(Context context, std::vector<Pair>& pairs);

    Selection& selection_;
    const backend::Storage& storage_;
};

}  // namespace gpudap::debugger
