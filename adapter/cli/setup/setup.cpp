#include "cli/setup/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <vector>

#include "backend/registry.hpp"
#include "base/error.hpp"
#include "cli/setup/qt_file_types.hpp"
#include "cli/setup/qt_kit.hpp"
#include "mi/text.hpp"
#include "os/process_tree.hpp"

namespace gpudap::cli {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_qt_creator = 16;

/// This reads the strings in a process's `cmdline` or `environ`. Another user's environment yields none.
std::vector<std::string> strings_of(const std::string& process, const char* file) {
    std::vector<std::string> strings;
    std::ifstream stream(fs::path("/proc") / process / file);
    for (std::string each; std::getline(stream, each, '\0');) strings.push_back(each);
    return strings;
}

/// The path is empty if the process has no home that we can see.
fs::path configuration_home_of(const std::string& process) {
    const std::vector<std::string> environment = strings_of(process, "environ");
    const auto value_of = [&environment](const std::string& start) {
        const auto found = std::ranges::find_if(environment, [&](const auto& each) { return each.starts_with(start); });
        return fs::path(found != environment.end() ? found->substr(start.size()) : "");
    };
    const fs::path chosen = value_of("XDG_CONFIG_HOME=");
    const fs::path home = value_of("HOME=");
    return chosen.empty() && !home.empty() ? home / ".config" : chosen;
}

fs::path settings_under(const fs::path& folder) {
    for (const char* inner : {".", "qtcreator"}) {
        if (std::error_code ignored; fs::exists(folder / inner / "profiles.xml", ignored))
            return (folder / inner).lexically_normal();
    }
    return folder / "QtProject/qtcreator";
}

void require_closed(const fs::path& folder) {
    for (const auto& [id, status] : os::all_processes()) {
        if (!status.alive || status.name != "qtcreator") continue;
        const std::string process = std::to_string(id);
        const std::vector<std::string> arguments = strings_of(process, "cmdline");
        const auto option = std::ranges::find(arguments, "-settingspath");
        const fs::path its_home = arguments.end() - option > 1 ? fs::path("/proc") / process / "cwd" / *(option + 1)
                                                               : configuration_home_of(process);
        if (std::error_code ignored; fs::equivalent(settings_under(its_home), folder, ignored)) {
            throw Error(ErrorId::wrong_state,
                        fmt::format("Qt Creator is running (process {}), and would overwrite these settings when it "
                                    "ends. Close it, and try again.",
                                    id));
        }
    }
}

void require_new_enough(const XmlFile& kits) {
    constexpr std::string_view opening = "Written by QtCreator ";
    for (const pugi::xml_node node : kits.root().parent()) {
        std::string_view comment = mi::trim(node.value());
        if (!comment.starts_with(opening)) continue;
        comment.remove_prefix(opening.size());
        const int version = mi::to_number<int>(comment.substr(0, comment.find('.'))).value_or(oldest_qt_creator);
        if (version >= oldest_qt_creator) return;
        throw Error(ErrorId::unsupported,
                    fmt::format("These are the settings of Qt Creator {}, which is too old: a kit's debugger can be a "
                                "DAP server from version {} on. Upgrade it and start it once, or make {} the "
                                "kit's own debugger, as docs/editors.md describes.",
                                version, oldest_qt_creator, backend::gpu_debugger_names().front()));
    }
}

}  // namespace

void set_up_qt_creator(const SetupOptions& options) {
    const fs::path folder = settings_under(options.settings_folder.empty() ? configuration_home_of("self")
                                                                           : fs::path(options.settings_folder));
    require_closed(folder);
    XmlFile kits(folder / "profiles.xml", "qtcreator");
    if (kits.existed() && !options.remove) require_new_enough(kits);
    XmlFile debuggers(folder / "debuggers.xml", "qtcreator");
    if (!kits.existed() || !debuggers.existed()) {
        throw Error(ErrorId::invalid_request,
                    fmt::format("There are no kits and debuggers of Qt Creator's in {}. Start and close it once, or "
                                "name its settings with --settings-dir.",
                                folder.string()));
    }
    XmlFile types(folder / "mimetypes/modifiedmimetypes.xml", "mime-info");
    XmlFile undo(folder / "gpu-dap-undo.xml", "gpu-dap-undo");

    std::vector<const XmlFile*> files{&debuggers, &kits, &types};
    if (options.remove) {
        remove_qt_kit(debuggers, kits);
        remove_gpu_file_types(types, undo);
    } else {
        add_qt_kit(debuggers, kits, fs::read_symlink("/proc/self/exe"));
        add_gpu_file_types(types, undo);
        files.insert(files.begin(), &undo);
    }
    for (const XmlFile* file : files) file->require_writable();
    for (const XmlFile* file : files) std::cout << file->save();
    if (options.remove) fs::remove(undo.path());
    std::cout << (options.remove ? "Qt Creator has no kit or debugger of gpu-dap's now.\n"
                                 : fmt::format("Qt Creator is set up. Choose the kit \"{}\" for your project, and "
                                               "press F5.\n",
                                               qt_kit_name));
}

}  // namespace gpudap::cli
