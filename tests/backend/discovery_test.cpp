#include "backend/discovery.hpp"

#include <map>

#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {

TEST_CASE("discovery: PATH comes first, then CUDA_HOME, then the newest usual folder") {
    using backend::FileKind;
    const TemporaryFolder root;
    std::map<std::string, std::string> variables{{"PATH", "/nowhere::" + root / "bin"}, {"CUDA_HOME", root / "home"}};
    const backend::SearchPlaces places{[&](const std::string& name) { return variables[name]; }, root.path()};
    const auto find = [&](FileKind kind) {
        return backend::find_debugger(backend::DebuggerChoice::automatic, kind, places).path;
    };

    CHECK_THROWS_WITH(find(FileKind::host_program), has("Install gdb"));
    CHECK_THROWS_WITH(find(FileKind::cuda_program),
                      has("cuda-gdb is needed because the program has CUDA code") && has("debuggerPath"));
    for (const char* folder :
         {"usr/local/cuda-12.9/bin", "usr/local/cuda-12.10/bin", "usr/local/cuda/bin", "home/bin", "bin"}) {
        const std::string installed = root.script(folder + std::string("/cuda-gdb"), "");
        CHECK(find(FileKind::cuda_program) == installed);
    }
    CHECK(find(FileKind::host_program) == root / "bin/cuda-gdb");
    const std::string gdb = root.script("bin/gdb", "");
    CHECK(find(FileKind::host_program) == gdb);
    CHECK(find(FileKind::cuda_core) == root / "bin/cuda-gdb");
}

TEST_CASE("discovery: a file's kind is read from its ELF headers") {
    using backend::FileKind;
    const TemporaryFolder folder;
    const auto kind_with_section = [&](const std::string& section) {
        write_text(folder / "a.cpp", "__attribute__((section(\"" + section + "\"))) int code = 1; int main() {}");
        REQUIRE(run({"c++", folder / "a.cpp", "-o", folder / "a"}).exit_code == 0);
        return backend::inspect_file(folder / "a");
    };
    CHECK(kind_with_section(".nv_fatbin") == FileKind::cuda_program);
    CHECK(kind_with_section(".hip_fatbin") == FileKind::hip_program);
    CHECK(kind_with_section(".plain") == FileKind::host_program);
    CHECK(backend::inspect_file(unpack_core("hang", folder)) == FileKind::cuda_core);
    CHECK(backend::inspect_file(folder / "a.cpp") == FileKind::not_elf);
    write_text(folder / "cut", read_text(folder / "a").substr(0, 100));
    CHECK(backend::inspect_file(folder / "cut") == FileKind::host_program);
}

}  // namespace gpudap::test
