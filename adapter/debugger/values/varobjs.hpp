#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debugger/selection.hpp"
#include "link/channel.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {

/// This class makes the debugger's variable objects and deletes them, since they pile up otherwise.
class Varobjs {
public:
    Varobjs(link::Channel& channel, Selection& selection) : channel_(channel), selection_(selection) {}

    /// This makes one for each expression, in one batch. An entry is missing where the debugger cannot evaluate the
    /// expression.
    Task<std::vector<std::optional<mi::Varobj>>> create(Context context, std::vector<std::string> expressions);
    /// This takes charge of the variable object in a reply to `create_varobj`, if the reply has one.
    std::optional<mi::Varobj> adopt(const link::Reply& reply);

    void delete_all();

private:
    link::Channel& channel_;
    Selection& selection_;
    std::vector<std::string> names_;
};

}  // namespace gpudap::debugger
