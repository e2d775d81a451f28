#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debugger/selection.hpp"
#include "link/channel.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {

/// Makes the debugger's variable objects and deletes them, since they pile up otherwise.
class Varobjs {
public:
    Varobjs(link::Channel& channel, Selection& selection) : channel_(channel), selection_(selection) {}

    /// One for each expression, in one batch; nothing where the debugger cannot evaluate it.
    Task<std::vector<std::optional<mi::Varobj>>> create(Context context, std::vector<std::string> expressions);
    /// Takes charge of the one that this reply to `create_varobj` made, if it made one.
    std::optional<mi::Varobj> adopt(const link::Reply& reply);

    void delete_all();

private:
    link::Channel& channel_;
    Selection& selection_;
    std::vector<std::string> names_;
};

}  // namespace gpudap::debugger
