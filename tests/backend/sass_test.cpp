#include "backend/cuda/sass/sass.hpp"

#include <algorithm>

#include "support/catch.hpp"

namespace gpudap::test {
namespace {

bool sass_writes(std::string_view instruction, const std::string& name) {
    return std::ranges::count(backend::operation_of_sass(instruction).outputs, name) > 0;
}

}  // namespace

TEST_CASE("sass: an access gives its size, its space and its address") {
    const backend::Access wide =
        backend::access_of_sass("@P1 LDG.E.128 R4,desc[UR4][R8.64+-0x10]").value_or(backend::Access());
    CHECK(wide.address == "((unsigned long)(unsigned)$R9 << 32 | (unsigned)$R8) + -0x10");
    CHECK((wide.size == 16 && wide.space == backend::MemorySpace::global && !wide.writes));
    const backend::Access shared = backend::access_of_sass("STS.U8 [R0.X4+UR5],R9").value_or(backend::Access());
    CHECK(shared.address == "(unsigned long)(unsigned)$R0 * 4 + (unsigned long)(unsigned)$UR5 * 1");
    CHECK((shared.size == 1 && shared.space == backend::MemorySpace::shared && shared.writes));
    for (const char* other : {"LDC R1,c[0x0][0x28]", "LDS R0,[]", "ST", ""})
        CHECK_FALSE(backend::access_of_sass(other));
}

TEST_CASE("sass: a wide address with no modifier is a pair of registers") {
    for (const char* instruction : {"LD.E R0,[R2]", "ATOMG.E.CAS.STRONG.GPU PT,R0,[R2],R4,R5"})
        CHECK(backend::access_of_sass(instruction).value_or(backend::Access()).address ==
              "((unsigned long)(unsigned)$R3 << 32 | (unsigned)$R2)");
}

TEST_CASE("sass: a result may take several registers, and a store takes none") {
    CHECK(sass_writes("LD.E.128 R4,desc[UR4][R8.64]", "$R7"));
    CHECK(sass_writes("IMAD.WIDE R4,R2,0x4,R6", "$R5"));
    CHECK(sass_writes("ATOM.E.ADD.STRONG.GPU PT,R4,desc[UR4][R4.64],R6", "$R4"));
    CHECK(sass_writes("CALL.ABS.NOINC 0x100", "$R9"));
    CHECK_FALSE(sass_writes("MOV R4,R5", "$R5"));
    CHECK_FALSE(sass_writes("ST.E desc[UR4][R4.64],R4", "$R4"));
}

}  // namespace gpudap::test
