#pragma once

#include <string>

namespace gpudap::cli {

struct SetupOptions {
    /// The folder is Qt Creator's `-settingspath`, or the one that holds profiles.xml. If it is empty, the user's own
    /// is taken.
    std::string settings_folder;
    bool remove = false;
};

/// This runs `gpu-dap setup qtcreator`, and throws Error if the settings cannot be changed.
void set_up_qt_creator(const SetupOptions& options);

}  // namespace gpudap::cli
