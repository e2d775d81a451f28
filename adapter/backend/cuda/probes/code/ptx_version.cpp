#include "backend/cuda/probes/code/ptx_version.hpp"

#include <fmt/format.h>

#include <charconv>

#include "backend/labelled_text.hpp"
#include "mi/text.hpp"

namespace gpudap::backend::probes {
namespace {

std::string_view version_text_in(std::string_view ptx) {
    return mi::trim(text_between(ptx, ".version", "\n"));
}

}  // namespace

double version_of_ptx(std::string_view ptx) {
    const std::string_view text = version_text_in(ptx);
    double version = 0;
    std::from_chars(text.data(), text.data() + text.size(), version);
    return version;
}

std::string with_ptx_version(std::string ptx, double version) {
    const std::string_view old = version_text_in(ptx);
    ptx.replace(static_cast<std::size_t>(old.data() - ptx.data()), old.size(), fmt::format("{:.1f}", version));
    return ptx;
}

}  // namespace gpudap::backend::probes
