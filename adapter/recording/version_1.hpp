#pragma once

#include <map>
#include <string>
#include <vector>

#include "mi/variable.hpp"
#include "recording/recording.hpp"

namespace gpudap::recording {

/// Fills in what a recording of version 1 lacks. Such a run listed each GPU frame's variables twice, once with their
/// types and once with the text of structs and arrays. The adapter now evaluates each of those by its name, and the
/// second listing holds the answers.
class Version1Migration {
public:
    /// Sees every entry in order, and gives the entries to insert after this one.
    std::vector<Entry> entries_after(const Entry& entry);

private:
    /// These listings have yet to be answered.
    std::map<mi::Token, Entry> listings_;
    /// The next listing with text belongs to this one with types.
    std::vector<mi::Variable> typed_;
};

}  // namespace gpudap::recording
