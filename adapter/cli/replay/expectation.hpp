// `replay --expect` stores the summary of a run in these files. A file that cannot be used is an Error.
#pragma once

#include <string>

namespace gpudap::cli {

/// No file but another expectation is replaced.
void write_expectation(const std::string& path, const std::string& summary);
/// Gives the lines that differ, after `-` as expected and after `+` as found.
std::string compare_with_expectation(const std::string& path, const std::string& summary);

}  // namespace gpudap::cli
