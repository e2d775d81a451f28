#include "debugger/values/varobjs.hpp"

#include <utility>

#include "mi/commands.hpp"

namespace gpudap::debugger {

Task<std::vector<std::optional<mi::Varobj>>> Varobjs::create(Context context, std::vector<std::string> expressions) {
    std::vector<mi::Command> commands;
    commands.reserve(expressions.size());
    for (const std::string& expression : expressions) commands.push_back(mi::commands::create_varobj(expression));
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(commands));

    std::vector<std::optional<mi::Varobj>> created;
    created.reserve(replies.size());
    for (const link::Reply& reply : replies) created.push_back(adopt(reply));
    co_return created;
}

std::optional<mi::Varobj> Varobjs::adopt(const link::Reply& reply) {
    if (reply.failed()) return std::nullopt;
    mi::Varobj varobj = mi::read_varobj(reply.record.results);
    names_.push_back(varobj.name);
    return varobj;
}

void Varobjs::delete_all() {
    for (const std::string& name : std::exchange(names_, {})) {
        channel_.post(mi::commands::delete_varobj(name), link::Effect::unrecorded);
    }
}

}  // namespace gpudap::debugger
