// What some tests need and a machine may lack. Such a test is skipped, with the reason; if GPU_DAP_NO_SKIPS is set, as
// it is in CI, it fails.
#pragma once

#include <string>

namespace gpudap::test {

/// Gives its path.
std::string need_cuda_gdb();
/// Gives its path, from PATH or /usr/sbin.
std::string need_program(const std::string& name);
/// Gives the path of a program of the CUDA Toolkit, version 13 or later.
std::string need_cuda_13(const std::string& name);
/// Gives the path that GPU_DAP_NVCC_12 names.
std::string need_nvcc_12();
void need_root(const std::string& for_what);
/// Gives a Python that has it.
std::string need_numpy();
/// A file in the folder of other people's data that GPU_DAP_OUTSIDE_DATA names; docs/testing.md lists them.
std::string need_outside_data(const std::string& path);

}  // namespace gpudap::test
