// A stored summary of a run, for `replay --expect`. Both functions throw Error.
#pragma once

#include <string>

namespace gpudap::cli {

/// It replaces only another expectation.
void write_expectation(const std::string& path, const std::string& summary);
/// The lines that differ, after `-` as expected and after `+` as found. Empty if none does.
std::string compare_with_expectation(const std::string& path, const std::string& summary);

}  // namespace gpudap::cli
