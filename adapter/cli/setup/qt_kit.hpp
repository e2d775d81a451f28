// These functions edit our entries in Qt Creator's debuggers.xml and profiles.xml, and throw Error for a file of
// another shape.
#pragma once

#include <string>

#include "cli/setup/xml_file.hpp"

namespace gpudap::cli {

inline constexpr const char* qt_kit_name = "GPU (gpu-dap)";

/// The kit starts as a copy of the default one. If it is there already, only its debugger is set.
void add_qt_kit(XmlFile& debuggers, XmlFile& kits, const std::string& adapter_path);
void remove_qt_kit(XmlFile& debuggers, XmlFile& kits);

}  // namespace gpudap::cli
