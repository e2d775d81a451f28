#include "session/sources/moved_sources.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

#include "backend/file_kind.hpp"
#include "base/descriptor.hpp"

namespace gpudap::session {
namespace {

namespace fs = std::filesystem;

std::size_t count_common_last_parts(fs::path first, fs::path second) {
    std::size_t count = 0;
    for (; first.has_filename() && first.filename() == second.filename(); ++count) {
        first = first.parent_path();
        second = second.parent_path();
    }
    return count;
}

void add_sources_of(Dwarf_Die& unit, const fs::path& folder, std::set<std::string>& sources) {
    Dwarf_Files* files = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrcfiles(&unit, &files, &count) != 0) return;
    for (std::size_t index = 0; index < count; ++index) {
        const char* const name = dwarf_filesrc(files, index, nullptr, nullptr);
        const std::string path = name != nullptr ? (folder / name).lexically_normal() : "";
        if (backend::is_users_source(path)) sources.insert(path);
    }
}

}  // namespace

std::set<std::string> sources_built_elsewhere(const std::string& program) {
    const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin(file.get(), DWARF_C_READ), dwarf_end);
    std::set<std::string> sources;
    Dwarf_CU* unit = nullptr;
    Dwarf_Die root{};
    while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
        Dwarf_Attribute attribute{};
        const char* const folder = dwarf_formstring(dwarf_attr(&root, DW_AT_comp_dir, &attribute));
        std::error_code ignored;
        // Reading a unit's files is slow, and most programs were built here.
        if (folder != nullptr && !fs::exists(folder, ignored)) add_sources_of(root, folder, sources);
    }
    return sources;
}

const std::multimap<std::string, std::string>& WorkspaceFiles::paths_by_name() {
    if (paths_by_name_) return *paths_by_name_;
    // The workspace may be a whole home folder on a network, and the user is waiting for a stack.
    constexpr int most_entries_seen = 50'000;
    auto& paths = paths_by_name_.emplace();
    std::vector<fs::path> folders{folder_};
    int seen = 0;
    for (std::size_t next = 0; next < folders.size() && seen < most_entries_seen; ++next) {
        std::error_code error;
        for (fs::directory_iterator entry(folders[next], error), end;
             !error && entry != end && ++seen < most_entries_seen; entry.increment(error)) {
            const std::string name = entry->path().filename();
            std::error_code ignored;
            if (!entry->is_directory(ignored)) {
                paths.emplace(name, entry->path());
            } else if (!entry->is_symlink(ignored) && !name.starts_with('.') && name != "node_modules") {
                folders.push_back(entry->path());
            }
        }
    }
    return paths;
}

std::optional<std::string> WorkspaceFiles::find_moved(const std::string& built_at) {
    if (folder_.empty() || !backend::is_users_source(built_at)) return std::nullopt;
    const fs::path wanted = fs::path(built_at).lexically_normal();
    std::optional<std::string> best;
    std::size_t most_parts = 0;
    const auto [first, end] = paths_by_name().equal_range(wanted.filename());
    for (auto each = first; each != end; ++each) {
        const std::size_t parts = count_common_last_parts(wanted, each->second);
        const bool is_at_top = each->second == fs::path(folder_) / wanted.filename();
        if ((parts == 1 && !is_at_top) || parts < most_parts) continue;
        best = parts > most_parts ? std::optional(each->second) : std::nullopt;
        most_parts = parts;
    }
    return best;
}

std::optional<std::string> WorkspaceFiles::find_namesake(const std::string& built_at) {
    const auto found = paths_by_name().find(fs::path(built_at).filename());
    return found != paths_by_name().end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace gpudap::session
