// libFuzzer's way in. The build names one of the targets.
#include <cstddef>
#include <cstdint>

#include "fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    gpudap::test::GPU_DAP_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
    return 0;
}
