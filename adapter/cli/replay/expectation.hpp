// `replay --expect` stores the summary of a run in these files. A file that cannot be used is an Error.
#pragma once

#include <string>
#include <string_view>

namespace gpudap::cli {

/// A line of a summary ends in this if its hexadecimal numbers are the program's results, and no addresses.
inline constexpr std::string_view hexadecimal_mark = " (hex)";

/// No file but another expectation is replaced.
void write_expectation(const std::string& path, const std::string& summary);
/// Gives the lines that differ, after `-` as expected and after `+` as found.
std::string compare_with_expectation(const std::string& path, const std::string& summary);

}  // namespace gpudap::cli
