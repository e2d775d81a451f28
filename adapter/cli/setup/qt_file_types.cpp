#include "cli/setup/qt_file_types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "backend/registry.hpp"

namespace gpudap::cli {
namespace {

using Patterns = std::vector<std::string>;

struct TypeChange {
    std::string type;
    /// An entry replaces Qt Creator's own patterns, so a new one must repeat them.
    Patterns built_in;
    Patterns gained;
    Patterns lost;
};

Patterns patterns_for(const std::vector<std::string_view>& extensions) {
    Patterns patterns;
    for (const std::string_view extension : extensions) patterns.push_back(fmt::format("*{}", extension));
    return patterns;
}

/// Each vendor's files leave their own type, if they have one, and join those of C++.
std::vector<TypeChange> type_changes() {
    std::vector<TypeChange> changes;
    TypeChange sources{"text/x-c++src", {"*.cpp", "*.cxx", "*.cc", "*.C", "*.c++", "*.cp"}};
    TypeChange headers{"text/x-c++hdr", {"*.hh", "*.hxx", "*.h++", "*.hpp", "*.hp", "*.h"}};
    for (const backend::Vendor* const vendor : backend::vendors()) {
        const backend::FileFacts& files = vendor->files();
        const Patterns own = patterns_for(files.source_extensions);
        if (!files.source_mime_type.empty())
            changes.push_back({.type = std::string(files.source_mime_type), .built_in = own, .lost = own});
        std::ranges::copy(own, std::back_inserter(sources.gained));
        std::ranges::copy(patterns_for(files.header_extensions), std::back_inserter(headers.gained));
    }
    changes.insert(changes.end(), {sources, headers});
    return changes;
}

constexpr int undo_version = 1;

Patterns split_patterns(const char* text) {
    Patterns patterns;
    std::istringstream all(text);
    for (std::string each; std::getline(all, each, ';');) patterns.push_back(each);
    return patterns;
}

Patterns without(Patterns patterns, const Patterns& unwanted) {
    for (const std::string& each : unwanted) std::erase(patterns, each);
    return patterns;
}

Patterns with(Patterns patterns, const Patterns& wanted) {
    for (const std::string& each : wanted) {
        if (std::ranges::find(patterns, each) == patterns.end()) patterns.push_back(each);
    }
    return patterns;
}

pugi::xml_node entry_for(const XmlFile& file, const TypeChange& change) {
    return file.root().find_child_by_attribute("mime-type", "type", change.type.c_str());
}

pugi::xml_node add_entry(const XmlFile& file, const TypeChange& change) {
    pugi::xml_node entry = file.root().append_child("mime-type");
    entry.append_attribute("type") = change.type.c_str();
    return entry;
}

Patterns patterns_of(pugi::xml_node entry, const TypeChange& change) {
    const pugi::xml_attribute patterns = entry.attribute("pattern");
    return patterns.empty() ? change.built_in : split_patterns(patterns.value());
}

void set_patterns(pugi::xml_node entry, const Patterns& patterns) {
    if (!entry.attribute("pattern")) entry.append_attribute("pattern");
    entry.attribute("pattern") = fmt::format("{}", fmt::join(patterns, ";")).c_str();
}

void require_known_version(const XmlFile& undo) {
    if (undo.existed() && undo.root().attribute("version").as_int() != undo_version)
        undo.reject("a later gpu-dap wrote it");
}

}  // namespace

void add_gpu_file_types(XmlFile& types, XmlFile& undo) {
    require_known_version(undo);
    if (!undo.existed()) undo.root().append_attribute("version") = undo_version;
    for (const TypeChange& change : type_changes()) {
        pugi::xml_node entry = entry_for(types, change);
        if (!entry_for(undo, change)) {
            const pugi::xml_node before = add_entry(undo, change);
            if (!entry.empty()) set_patterns(before, patterns_of(entry, change));
        }
        if (!entry) entry = add_entry(types, change);
        set_patterns(entry, without(with(patterns_of(entry, change), change.gained), change.lost));
    }
}

void remove_gpu_file_types(XmlFile& types, const XmlFile& undo) {
    require_known_version(undo);
    for (const TypeChange& change : type_changes()) {
        const pugi::xml_node entry = entry_for(types, change);
        const pugi::xml_node before = entry_for(undo, change);
        if (!entry || !before) continue;
        const Patterns earlier = patterns_of(before, change);
        const Patterns taken = without(earlier, without(earlier, change.lost));
        const Patterns restored = with(without(patterns_of(entry, change), without(change.gained, earlier)), taken);
        if (!before.attribute("pattern") && restored == earlier && !entry.first_child()) {
            types.root().remove_child(entry);
        } else {
            set_patterns(entry, restored);
        }
    }
}

}  // namespace gpudap::cli
