#pragma once

#include <map>
#include <string>
#include <vector>

#include "backend/interfaces/storage.hpp"
#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// A debugger may read a caller's 64-bit variable from two registers as they are now, although a callee has saved and
/// reused them. It finds each saved register alone, so this class puts the value together. It reads nothing in an
/// innermost frame.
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
    /// The result holds for any thread that is at the same place in the frame's function.
    Task<std::vector<Pair>> among(Context context, std::vector<std::string> names);
    /// This gives, for each variable that the debugger misreads in this thread, an expression with its true value.
    Task<std::map<std::string, std::string>> true_values(Context context, std::vector<Pair> pairs);
    /// This puts those in place of the names.
    Task<std::string> correct(Context context, std::string expression);

private:
    Selection& selection_;
    const backend::Storage& storage_;
};

}  // namespace gpudap::debugger
