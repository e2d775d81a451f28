// Qt Creator takes breakpoints only in files that it counts as C++, by its modifiedmimetypes.xml.
// `undo` is a file of our own, which remembers how each type stood before.
#pragma once

#include "cli/setup/xml_file.hpp"

namespace gpudap::cli {

void add_gpu_file_types(XmlFile& types, XmlFile& undo);
/// Patterns that the user had before, or has added since, stay.
void remove_gpu_file_types(XmlFile& types, const XmlFile& undo);

}  // namespace gpudap::cli
