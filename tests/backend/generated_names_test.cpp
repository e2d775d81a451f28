#include "backend/generated_names.hpp"

#include "debugger/values/corrections/misleading_names.hpp"
#include "support/catch.hpp"

namespace gpudap {

TEST_CASE("generated names: a member that stands for a base class gives that class") {
    CHECK(backend::base_class_behind("__b_N6shapes7PolygonILi4EEE") == "shapes::Polygon<4>");
    CHECK(backend::base_class_behind("__b_6Tagged") == "Tagged");
    CHECK(!backend::base_class_behind("__b_i"));
    CHECK(!backend::base_class_behind("side"));
}

TEST_CASE("generated names: a function's name is as it was written") {
    CHECK(backend::whole_function_name("_INTERNAL_07cb6396_7_gelu_cu_31e9aa7e::ops::clip") == "ops::clip");
    CHECK(backend::whole_function_name("_ZN3ops6KernelINS_4gemm4TileILi128E") == "ops::Kernel<...>");
    CHECK(backend::whole_function_name("_Z6launchI4TileEvT_") == "void launch<Tile>(Tile)");
    CHECK(backend::whole_function_name("$_Z5callsPfPKi$_Z6gatherPKfl") == "gather(float const*, long)");
    for (const char* const kept : {"_Z99cut", "_Zebra", "_Z", "_INTERNAL_helper", "ops::_INTERNAL_a::b", "main"})
        CHECK(backend::whole_function_name(kept) == kept);
}

TEST_CASE("generated names: a null or small pointer is not named after code that is not loaded") {
    using debugger::without_misleading_names;
    CHECK(without_misleading_names("0x0 <unused(float*)>") == "0x0");
    CHECK(without_misleading_names("{a = 0x8 <Pack<float>::operator[](int)+8>, b = 2}") == "{a = 0x8, b = 2}");
    CHECK(without_misleading_names("{0x0 <operator<(A<int>, B)>, 0x0 <P::operator->() const>}") == "{0x0, 0x0}");
    CHECK(without_misleading_names("{0x0 <f()> <repeats 16 times>}") == "{0x0 <repeats 16 times>}");
    for (const char* const kept :
         {"0x401136 <main>", "0x7ffddf7ad700 <gemm(float*)>", "local#0x10 <tile>", "{0x0 <repeats 16 times>}",
          "0x8 <error: Cannot access memory at address 0x8>", R"("\"0x0 <text>")", "0x0 <cut(", "{c = 34 '\"'}"})
        CHECK(without_misleading_names(kept) == kept);
}

}  // namespace gpudap
