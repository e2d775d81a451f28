#include "session/sources/source_map.hpp"

#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("source map: the longest whole folder wins, both ways") {
    session::SourceMap map;
    map.add({"/build/", "/home/work"});
    map.add({"/build/vendor", R"(C:\Vendor\)"});
    CHECK(map.to_editor("/build/obj/../a.cu") == "/home/work/a.cu");
    CHECK(map.to_editor("/build/vendor/x/b.cu") == R"(C:\Vendor\x\b.cu)");
    CHECK(map.to_debugger("c:/vendor/X/b.cu") == "/build/vendor/X/b.cu");
    CHECK(map.to_debugger("/home/work/a.cu") == "/build/a.cu");
    CHECK_FALSE(map.to_editor("/builder/a.cu"));
    CHECK_FALSE(map.to_debugger("/HOME/work/a.cu"));
}

TEST_CASE("source map: Windows paths have a WSL spelling") {
    CHECK(session::wsl_path(R"(D:\My Code\a.cu)") == "/mnt/d/My Code/a.cu");
    CHECK(session::wsl_path(R"(\\wsl$\Ubuntu\home\a.cu)") == "/home/a.cu");
    CHECK(session::wsl_path(R"(\\wsl.localhost\Debian\a.cu)") == "/a.cu");
    CHECK(session::wsl_path(R"(/odd\name)") == R"(/odd\name)");
    CHECK(session::wsl_path("a:b") == "a:b");
}

}  // namespace gpudap::test
