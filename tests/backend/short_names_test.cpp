#include "backend/short_names.hpp"

#include <set>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

TEST_CASE("short names: only the scopes that a user wrote and the function are left") {
    const auto [whole, shortened] = GENERATE(table<std::string, std::string>({
        {"void ops::scale<float, 4>(float*, int)", "ops::scale"},
        {"_Z6launchI4TileEvT_", "launch"},
        {"_INTERNAL_07cb6396_7_gelu_cu_31e9aa7e::ops::clip", "ops::clip"},
        {"cub::CUB_300001_SM_900::detail::reduce<cuda::std::__4::plus<int> >", "cub::detail::reduce"},
        {"at::native::(anonymous namespace)::gather<(bool)1, (int)(3>2)>(char*)", "at::native::gather"},
        {"View<float>::operator()(int) const", "View::operator()"},
        {"bool operator< <int>(Box<int>, Box<int>)", "operator<"},
        {"Stream<int>::operator>>(int&)", "Stream::operator>>"},
        {"Half::operator float() const", "Half::operator float"},
        {"label[abi:cxx11](int)", "label"},
        {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"},
        {"??", "??"},
    }));
    CHECK(backend::short_function_name(whole) == shortened);
}

TEST_CASE("short names: kernels keep what tells them apart") {
    CHECK(backend::distinct_short_names({"gemm<Tile<64>, float>", "gemm<Tile<64>, half>", "copy<int>", "copy<int>"}) ==
          std::vector<std::string>{"gemm<Tile, float>", "gemm<Tile, half>", "copy", "copy"});
    CHECK(backend::distinct_short_names({"fill(int*)", "fill(float*)"}) ==
          std::vector<std::string>{"fill(int*)", "fill(float*)"});

    Random random(19);
    for (int round = 0; round < 200; ++round) {
        std::vector<std::string> names(4);
        for (std::string& name : names) {
            const std::size_t depth = random.below(4);
            for (std::size_t level = 0; level < depth; ++level) name += random.below(2) == 0 ? "a::f<" : "g<int, ";
            name += "h" + std::to_string(random.below(2)) + std::string(depth, '>');
        }
        const std::vector<std::string> shortened = backend::distinct_short_names(names);
        INFO(Catch::StringMaker<std::vector<std::string>>::convert(names));
        CHECK(std::set(shortened.begin(), shortened.end()).size() == std::set(names.begin(), names.end()).size());
    }
}

TEST_CASE("short names: a name that must fit loses its outer scopes first") {
    CHECK(backend::fitted_name("at::native::gather", 24) == "at::native::gather");
    CHECK(backend::fitted_name("at::native::gather", 14) == "native::gather");
    CHECK(backend::fitted_name("at::vectorized_gather<a::b>", 12) == "vectorize...");
}

TEST_CASE("short names: a mangled name gives its parameters' types") {
    CHECK(backend::parameter_types("_Z4fillPf4PairIiiEl") ==
          std::vector<std::string>{"float*", "Pair<int, int>", "long"});
    CHECK(backend::parameter_types("_Z4idlev").empty());
    CHECK(backend::parameter_types("gather").empty());
}

}  // namespace gpudap::test
