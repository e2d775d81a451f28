#include "gpu/commands/command.hpp"

#include "gpu/threads/geometry.hpp"
#include "support/catch.hpp"

// NOLINTBEGIN(bugprone-unchecked-optional-access): `value()` throws, which fails the test.
namespace gpudap::test {
namespace {

gpu::FocusCommand focus(const std::string& arguments) {
    return std::get<gpu::FocusCommand>(gpu::parse_command("gpu focus " + arguments).value());
}

}  // namespace

TEST_CASE("gpu commands: coordinates take three forms, and what is left out stays") {
    const mi::Dim3 base{7, 8, 9};
    CHECK(focus("").block.over(base) == base);
    CHECK(focus("block 5").block.over(base) == mi::Dim3{5, 8, 9});
    CHECK(focus("thread 5,1 block 2").thread.over(base) == mi::Dim3{5, 1, 9});
    CHECK(focus("block( 5, 1, 0 )").block.over(base) == mi::Dim3{5, 1, 0});
    CHECK((focus("device 1 kernel 2 warp 3 lane 4") ==
           gpu::FocusCommand{.device = 1, .kernel = 2, .warp = 3, .lane = 4}));
}

TEST_CASE("gpu commands: a mistake is named") {
    CHECK_THROWS_WITH(focus("blok 1"), has("'blok' is not expected") && has("Usage"));
    CHECK_THROWS_WITH(focus("block"), has("'block' needs a whole number"));
    CHECK_THROWS_WITH(focus("thread -1"), has("not '-'"));
    CHECK_THROWS_WITH(focus("thread 4294967296"), has("not '4294967296'"));
    CHECK_THROWS_WITH(focus("thread 1.5"), has("not '1.5'"));
    CHECK_THROWS_WITH(focus("block 1,2,3,4"), has("at most three"));
    CHECK_THROWS_WITH(focus("block (1,2"), has("lack a ')'"));
    CHECK_THROWS_WITH(focus("block 1 block 2"), has("twice"));
    CHECK_THROWS_WITH(focus("thread 1 lane 2"), has("not both"));
    CHECK_THROWS_WITH(gpu::parse_command("gpu fokus"), has("gpu help"));
}

TEST_CASE("gpu commands: an expression with a variable named gpu is left alone") {
    for (const char* text : {"gpu", "gpu + 1", "gpu->focus", "gpu.focus", "gpus focus"})
        CHECK_FALSE(gpu::parse_command(text));
}

TEST_CASE("geometry: flat indices count x fastest, and do not overflow") {
    const mi::Dim3 size{5, 4, 3};
    std::uint64_t flat = 0;
    for (std::uint32_t z = 0; z < size.z; ++z) {
        for (std::uint32_t y = 0; y < size.y; ++y) {
            for (std::uint32_t x = 0; x < size.x; ++x, ++flat) {
                REQUIRE(gpu::flatten({x, y, z}, size) == flat);
                REQUIRE(gpu::unflatten(flat, size) == mi::Dim3{x, y, z});
            }
        }
    }
    const mi::Dim3 largest{2147483647, 65535, 65535};
    CHECK(gpu::flatten({2147483646, 65534, 65534}, largest) == gpu::volume(largest) - 1);
}

TEST_CASE("gpu command: across tells its unit from a variable of that name, and dump reads from the right") {
    const auto across = [](const std::string& rest) {
        const auto command =
            std::get<gpu::AcrossCommand>(gpu::parse_command("gpu across " + rest).value_or(gpu::HelpCommand{}));
        return std::string(to_string(command.unit)) + ":" + command.expression;
    };
    CHECK(across("block i + 1") == "block:i + 1");
    CHECK(across("block *p") == "block:*p");
    CHECK(across("block * 2") == "warp:block * 2");
    CHECK(across("warp") == "warp:warp");
    const auto dump = std::get<gpu::DumpCommand>(
        gpu::parse_command("gpu dump p + 1 n*2 'a b.npy' overwrite").value_or(gpu::HelpCommand{}));
    CHECK(
        (dump.buffer.expression == "p + 1" && dump.buffer.count == "n*2" && dump.file == "a b.npy" && dump.overwrites));
    const auto find = [](const std::string& rest) {
        const auto command =
            std::get<gpu::FindCommand>(gpu::parse_command("gpu find " + rest).value_or(gpu::HelpCommand{}));
        return command.buffer.expression + "|" + command.buffer.count + "|" + command.condition;
    };
    CHECK(find("p n where value > 1") == "p|n|value > 1");
    CHECK(find("rows[i + 1] where isnan(value)") == "rows[i + 1]||isnan(value)");
    CHECK(find("(float*) p where index") == "(float*) p||index");
    CHECK(find("where s.where where value == where") == "where|s.where|value == where");
    for (const char* text : {"gpu across", "gpu dump p 4", "gpu dump p", "gpu find p 4", "gpu find p 4 where",
                             "gpu next", "gpu where 1", "gpu pin all"})
        CHECK_THROWS_WITH(gpu::parse_command(text), has("Usage: gpu"));
}

}  // namespace gpudap::test
// NOLINTEND(bugprone-unchecked-optional-access)
