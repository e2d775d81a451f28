#include "backend/cuda/helper/driver.hpp"

#include "backend/helper/libraries.hpp"

namespace gpudap::backend::helper {
namespace {

const link_map* driver_library = nullptr;

}  // namespace

Result call_with(Word function, const Arguments& arguments) {
    const auto [a, b, c, d, e, f, g, h, i, j, k] = arguments;
    return as_pointer<Result(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word)>(function)(
        a, b, c, d, e, f, g, h, i, j, k);
}

void use_driver(const link_map& library) {
    driver_library = &library;
}

Word find_driver_function(std::string_view name) {
    return find_symbol(*driver_library, name);
}

bool is_driver_new_enough() {
    return find_driver_function("cuFuncLoad") != 0;
}

bool is_capturing(Word stream) {
    int status = 0;
    return !driver<"cuStreamIsCapturing">(stream, &status) || status != 0;
}

}  // namespace gpudap::backend::helper
