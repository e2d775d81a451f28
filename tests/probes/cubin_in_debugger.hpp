// Real cuda-gdb opens a cubin with no GPU, and tells where its breakpoints would go.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::test {

/// A place in the code is a function and an address in it, as in "lookup+0x1a0".
std::string code_place(std::string_view function, std::uint64_t address);
using CodePlaces = std::set<std::string>;

/// This gives what each command prints.
std::vector<std::string> ask_cuda_gdb(const std::string& cubin, const std::vector<std::string>& commands);
/// Each location is what would follow `break`.
std::vector<CodePlaces> debuggers_places(const std::string& cubin, const std::vector<std::string>& locations);

}  // namespace gpudap::test
