#include "backend/device_maths.hpp"

#include <algorithm>
#include <array>

namespace gpudap::backend {

std::optional<expr::MathsFunction> device_maths_function(std::string_view name) {
    using Kind = expr::MathsFunction::Kind;
    using Takes = expr::MathsFunction::Takes;
    if (name == "__half2float" || name == "__bfloat162float") return {{Kind::identity, Takes::float16}};
    if (name == "__low2float") return {{Kind::identity, Takes::low_float16}};
    if (name == "__high2float") return {{Kind::identity, Takes::high_float16}};
    if (name == "__hisnan") return {{Kind::is_nan, Takes::float16}};
    if (name == "__hisinf") return {{Kind::sign_of_infinity, Takes::float16}};
    if (name == "__ushort_as_half") return {{Kind::half_of_bits}};
    if (name == "__ushort_as_bfloat16") return {{Kind::bfloat_of_bits}};
    if (name == "__habs") return {{Kind::magnitude, Takes::float16}};
    if (name == "__float2half" || name == "__float2half_rn") return {{Kind::round_to_half, Takes::single}};
    if (name == "__float2bfloat16" || name == "__float2bfloat16_rn") return {{Kind::round_to_bfloat, Takes::single}};
    return std::nullopt;
}

std::string_view conversion_from_bits(std::string_view type) {
    if (type == "half" || type == "__half") return "__ushort_as_half";
    return type == "nv_bfloat16" || type == "__nv_bfloat16" ? "__ushort_as_bfloat16" : "";
}

std::string float16_as_float(std::string_view object) {
    return "__half2float(" + std::string(object) + ")";
}

std::string_view member_with_bits() {
    return "__x";
}

bool is_maths_library_header(std::string_view path) {
    constexpr std::array<std::string_view, 8> parts{
        "/include/c++/", "/crt/math_functions.", "/crt/device_functions.", "/cuda_fp16.",
        "/cuda_bf16.",   "/cuda/std/",           "/amd_detail/",           "/__clang_"};
    return path.starts_with("/usr/include/") || std::ranges::any_of(parts, [path](std::string_view part) {
               return path.find(part) != std::string_view::npos;
           });
}

}  // namespace gpudap::backend
