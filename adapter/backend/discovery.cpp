#include "backend/discovery.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "backend/registry.hpp"
#include "base/error.hpp"

namespace gpudap::backend {
namespace {

namespace fs = std::filesystem;

const Vendor* vendor_of_debugger(std::string_view name) {
    for (const Vendor* const vendor : vendors()) {
        if (vendor->debugger().names.front() == name) return vendor;
    }
    return nullptr;
}

/// Many host programs link a library that can use a GPU, such as an MPI, so plain gdb must still do for them.
FoundDebugger choose_for_library(const Vendor& vendor, const SearchPlaces& places) {
    const std::string reason = fmt::format("a library of the program's uses {}", vendor.files().language);
    if (const std::optional<std::string> path = vendor.find_debugger(places)) return {*path, reason};
    return require_gdb(fmt::format("there is no {}, so no kernel can be debugged, although {}",
                                   vendor.debugger().names.front(), reason),
                       places);
}

FoundDebugger choose(FileKind target, const SearchPlaces& places) {
    if (target.is_through_library) return choose_for_library(*target.vendor, places);
    if (target.vendor != nullptr) return target.vendor->choose_debugger(target, places);
    const Vendor& preferred = *vendors().front();
    const std::string& preferred_name = preferred.debugger().names.front();
    if (target.type == FileKind::Type::python || target.type == FileKind::Type::launcher) {
        const char* const deed =
            target.type == FileKind::Type::python ? "Python may load" : "the program may go on to run";
        for (const Vendor* const vendor : vendors()) {
            if (const std::optional<std::string> path = vendor->find_debugger(places))
                return {*path, fmt::format("{} {} code", deed, vendor->files().language)};
        }
        return require_gdb(fmt::format("there is no {}, without which kernels cannot be debugged", preferred_name),
                           places);
    }
    if (!find_on_path("gdb", places)) {
        if (const std::optional<std::string> path = preferred.find_debugger(places))
            return {*path, "there is no gdb on PATH"};
    }
    return require_gdb(
        fmt::format(R"(the program shows no GPU code (if it loads some, set "debugger": "{}"))", preferred_name),
        places);
}

}  // namespace

std::vector<std::string> debugger_choices() {
    std::vector<std::string> names = gpu_debugger_names();
    names.emplace_back("gdb");
    return names;
}

std::vector<std::string> debugger_names(std::string_view choice) {
    if (choice == automatic_debugger) return debugger_choices();
    const Vendor* const vendor = vendor_of_debugger(choice);
    return vendor != nullptr ? vendor->debugger().names : std::vector<std::string>{"gdb"};
}

std::vector<std::string> usual_debugger_folders() {
    std::vector<std::string> folders;
    for (const Vendor* const vendor : vendors()) folders.emplace_back(vendor->debugger().usual_folder);
    return folders;
}

FoundDebugger find_debugger(std::string_view choice, FileKind target, const SearchPlaces& places) {
    if (choice == automatic_debugger) return choose(target, places);
    const std::string asked = "'debugger' asks for it";
    const Vendor* const vendor = vendor_of_debugger(choice);
    return vendor != nullptr ? require_debugger(*vendor, asked, places) : require_gdb(asked, places);
}

FoundDebugger require_gdb(const std::string& reason, const SearchPlaces& places) {
    if (const std::optional<std::string> path = find_on_path("gdb", places)) return {*path, reason};
    throw Error(ErrorId::launch_failed,
                "gdb is needed because " + reason + ", but it is not on PATH. Install gdb, or set 'debuggerPath'.");
}

FoundDebugger require_debugger(const Vendor& vendor, const std::string& reason, const SearchPlaces& places,
                               std::string_view alternative) {
    if (const std::optional<std::string> path = vendor.find_debugger(places)) return {*path, reason};
    const DebuggerFacts& facts = vendor.debugger();
    throw Error(ErrorId::launch_failed,
                fmt::format("{} is needed because {}, but it is not {}. {}, or set 'debuggerPath'.{}",
                            facts.names.front(), reason, facts.places_searched, facts.how_to_install, alternative));
}

bool is_executable(const std::string& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

std::optional<std::string> find_on_path(const std::string& name, const SearchPlaces& places) {
    std::istringstream folders(places.variable("PATH"));
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (!folder.empty() && is_executable(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
    }
    return std::nullopt;
}

std::vector<std::string> find_installed(const std::string& pattern, const SearchPlaces& places) {
    glob_t found{};
    std::vector<std::string> paths;
    if (::glob((fs::path(places.root) / pattern).c_str(), 0, nullptr, &found) == 0)
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    std::ranges::sort(paths, [](const std::string& left, const std::string& right) {
        return ::strverscmp(left.c_str(), right.c_str()) > 0;
    });
    return paths;
}

}  // namespace gpudap::backend
