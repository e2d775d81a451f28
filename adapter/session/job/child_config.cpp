#include "session/job/child_config.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "backend/registry.hpp"
#include "session/launch/launch_keys.hpp"

namespace gpudap::session {

json::Json keys_for_child(const LaunchConfig& parent, const ChildHeld& child, const std::string& job) {
    const LaunchKeys given({json::Field(parent.given.get(), "arguments")});
    json::Json keys = {{"name", child.process.name()},
                       {"pid", child.process.id},
                       {"program", ""},
                       {"stopOnEntry", false},
                       {"console", "internalConsole"},
                       {held_key, {{"job", job}, {"driver", child.driver}}}};
    for (const char* const key :
         {"cwd", "env", "envFile", "debugger", "debuggerPath", "debuggerArgs", "setupCommands", "sourceMap", "sysroot",
          "additionalSOLibSearchPath", "breakOnLaunch", "stepIntoToolkit", "onApiError", "gpuSearch", "gpuProbes",
          "stopOnNan", "secondLook"}) {
        // The key keeps its spelling, which can change its meaning.
        for (const json::Field& field : given.all(key))
            keys[field.path().substr(field.path().rfind('.') + 1)] = field.copy();
    }
    if (backend::do_launches_block(environment_of(child.process.id))) keys["launchBlocking"] = true;
    if (std::filesystem::path file = parent.record; !file.empty()) {
        const int number = child.process.rank ? child.process.rank->index : child.process.id;
        file.replace_filename(file.stem().string() + "-" + std::to_string(number) + file.extension().string());
        keys["record"] = file;
    }
    return keys;
}

LaunchConfig config_for_child(const LaunchConfig& parent, const ChildHeld& child, std::shared_ptr<Hold> hold) {
    const json::Json keys = keys_for_child(parent, child, "");
    LaunchConfig config = LaunchConfig::decode({&keys, "arguments"});
    config.hold = std::move(hold);
    return config;
}

}  // namespace gpudap::session
