#pragma once

#include <string>

namespace gpudap::cli {

struct SetupOptions {
    /// As Qt Creator's `-settingspath`, or the folder that holds profiles.xml. Empty for the user's own.
    std::string settings_folder;
    bool remove = false;
};

/// `gpu-dap setup qtcreator`. Throws Error.
void set_up_qt_creator(const SetupOptions& options);

}  // namespace gpudap::cli
