#include "backend/discovery.hpp"

#include <map>

#include "backend/cuda/cuda.hpp"
#include "backend/rocm/rocm.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

using backend::FileKind;

const FileKind host_program{FileKind::Type::program};
const FileKind cuda_program{FileKind::Type::program, &backend::cuda_vendor()};
const FileKind hip_program{FileKind::Type::program, &backend::rocm_vendor()};
const FileKind cuda_core{FileKind::Type::gpu_core, &backend::cuda_vendor()};

}  // namespace

TEST_CASE("discovery: PATH comes first, then CUDA_HOME, then the newest usual folder") {
    const TemporaryFolder root;
    std::map<std::string, std::string> variables{{"PATH", "/nowhere::" + root / "bin"}, {"CUDA_HOME", root / "home"}};
    const backend::SearchPlaces places{[&](const std::string& name) { return variables[name]; }, root.path()};
    const auto find = [&](FileKind kind) { return backend::find_debugger("auto", kind, places).path; };

    CHECK_THROWS_WITH(find(host_program), has("Install gdb"));
    CHECK_THROWS_WITH(find(cuda_program),
                      has("cuda-gdb is needed because the program has CUDA code") && has("debuggerPath"));
    for (const char* folder :
         {"usr/local/cuda-12.9/bin", "usr/local/cuda-12.10/bin", "usr/local/cuda/bin", "home/bin", "bin"}) {
        const std::string installed = root.script(folder + std::string("/cuda-gdb"), "");
        CHECK(find(cuda_program) == installed);
    }
    CHECK(find(host_program) == root / "bin/cuda-gdb");
    const std::string gdb = root.script("bin/gdb", "");
    CHECK(find(host_program) == gdb);
    CHECK(find(cuda_core) == root / "bin/cuda-gdb");
}

TEST_CASE("discovery: a file's kind is read from its ELF headers") {
    const TemporaryFolder folder;
    const auto kind_with_section = [&](const std::string& section) {
        write_text(folder / "a.cpp", "__attribute__((section(\"" + section + "\"))) int code = 1; int main() {}");
        REQUIRE(run({"c++", folder / "a.cpp", "-o", folder / "a"}).exit_code == 0);
        return backend::inspect_file(folder / "a");
    };
    CHECK(kind_with_section(".nv_fatbin") == cuda_program);
    CHECK(kind_with_section(".hip_fatbin") == hip_program);
    CHECK(kind_with_section(".plain") == host_program);
    CHECK(backend::inspect_file(unpack_core("hang", folder)) == cuda_core);
    CHECK(backend::inspect_file(folder / "a.cpp") == FileKind{FileKind::Type::not_elf});
    write_text(folder / "cut", read_text(folder / "a").substr(0, 100));
    CHECK(backend::inspect_file(folder / "cut") == host_program);
}

TEST_CASE("discovery: a host core dump needs the GPU's debugger only if the vendor writes the GPU into it") {
    const TemporaryFolder root;
    const backend::SearchPlaces places{[&](const std::string& name) { return name == "PATH" ? root / "bin" : ""; },
                                       root.path()};
    for (const char* name : {"bin/gdb", "bin/cuda-gdb", "bin/rocgdb"}) root.script(name, "");
    CHECK(backend::find_debugger("auto", backend::host_core_of(cuda_program), places).path == root / "bin/gdb");
    CHECK(backend::find_debugger("auto", backend::host_core_of(hip_program), places).path == root / "bin/rocgdb");
}

}  // namespace gpudap::test
