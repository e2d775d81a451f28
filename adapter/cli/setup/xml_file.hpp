#pragma once

#include <pugixml.hpp>

#include <filesystem>
#include <string>

namespace gpudap::cli {

/// Another program's XML file, which is written only if it has changed, and then after a backup.
class XmlFile {
public:
    /// A missing file starts as an empty `root_name`. Throws Error for one that cannot be read or has another root.
    XmlFile(std::filesystem::path path, const char* root_name);

    const std::filesystem::path& path() const { return path_; }
    bool existed() const { return existed_; }
    pugi::xml_node root() const { return document_.document_element(); }
    [[noreturn]] void reject(const std::string& reason) const;

    /// Throws Error unless `save` could work, so that several files change together or not at all.
    void require_writable() const;
    /// Gives a line on what was done, or nothing if there was no change. Throws Error if the file cannot be written.
    std::string save() const;

private:
    std::string text() const;

    std::filesystem::path path_;
    pugi::xml_document document_;
    bool existed_ = false;
    std::string original_text_;
};

}  // namespace gpudap::cli
