#pragma once

#include <pugixml.hpp>

#include <filesystem>
#include <string>

namespace gpudap::cli {

/// The file is another program's, so it is written only if it has changed, and then after a backup.
class XmlFile {
public:
    /// A missing file starts as an empty `root_name`. One that cannot be read, or has another root, causes an Error.
    XmlFile(std::filesystem::path path, const char* root_name);

    const std::filesystem::path& path() const { return path_; }
    bool existed() const { return existed_; }
    pugi::xml_node root() const { return document_.document_element(); }
    [[noreturn]] void reject(const std::string& reason) const;

    /// This throws Error unless `save` could work, so that several files change together or not at all.
    void require_writable() const;
    /// The result is a line on what was done, and is empty if nothing changed. A failed write throws Error.
    std::string save() const;

private:
    std::string text() const;

    std::filesystem::path path_;
    pugi::xml_document document_;
    bool existed_ = false;
    std::string original_text_;
};

}  // namespace gpudap::cli
