#include <filesystem>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

/// A program whose sources are in FOLDER/src, built in FOLDER/build.
struct Project : TemporaryFolder {
    std::string program;

    explicit Project(const std::string& flags = "") {
        write_text(*this / "real/src/a.cpp", "#include \"b.hpp\"\nint main() {\n    return b();\n}\n");
        write_text(*this / "real/src/b.hpp", "inline int b() {\n    return 0;\n}\n");
        std::filesystem::create_directory(*this / "real/build");
        std::filesystem::create_directory_symlink(*this / "real", *this / "link");
        program = compile(*this / "real/build", "../src/a.cpp", flags);
    }

    /// Stops at a breakpoint that is set by this path, and gives the paths of that file and of the one it calls into.
    std::string paths_seen(const std::string& path, Json config = Json::object()) const {
        config.update({{"program", program}, {"record", *this / "run.rec"}});
        Debug debug;
        debug.break_at(path, {3});
        debug.launch(config);
        debug.run_to_stop();
        std::string seen = debug.frame().source["path"];
        debug.move("stepIn");
        seen += " " + debug.frame().source["path"].get<std::string>();
        debug.finish();
        return seen;
    }
};

}  // namespace

TEST_CASE("sources: a file that is opened through a link is shown through it, and so are its neighbours") {
    const Project project;
    CHECK(project.paths_seen(project / "link/src/a.cpp") == project / "link/src/a.cpp " + project / "link/src/b.hpp");
    std::filesystem::remove(project / "link");
    check_strict(project / "run.rec");
}

TEST_CASE("sources: sourceMap works both ways, for a build in another folder, and through a link") {
    const Project project("-fdebug-prefix-map=/=/ci/");
    const std::string built_at = "/ci" + project / "real";
    const std::string both = project / "link/src/a.cpp " + project / "link/src/b.hpp";
    CHECK(project.paths_seen(project / "link/src/a.cpp", {{"sourceMap", {{built_at, project / "link"}}}}) == both);
    CHECK(project.paths_seen(project / "link/src/a.cpp",
                             {{"sourceFileMap", {{built_at + "/src/", {{"editorPath", project / "real/src"}}}}}}) ==
          both);
}

TEST_CASE("sources: those of a program that was built elsewhere are found under cwd") {
    const Project project("-fdebug-prefix-map=/=/ci/");
    write_text(project / "real/tests/a.cpp", "");
    const std::string source = project / "real/src/a.cpp";
    CHECK(project.paths_seen(source, {{"cwd", project / "real"}}) == source + " " + project / "real/src/b.hpp");
    std::filesystem::remove_all(project / "real/src");
    check_strict(project / "run.rec");
}

TEST_CASE("sources: a dump's file is found under cwd, but not one that only shares its name") {
    const auto path_seen = [](const std::vector<std::string>& copies) {
        const TemporaryFolder folder;
        for (const std::string& copy : copies) write_text(folder / copy, read_text(fixture("samples/crowd.cu")));
        Core debug("crowd", {{"cwd", folder.path()}});
        const std::string path = debug.frame(1).source["path"];
        debug.finish();
        return path.starts_with(folder.path()) ? path.substr(folder.path().size() + 1) : path;
    };
    CHECK(path_seen({"crowd.cu", "old/crowd.cu"}) == "crowd.cu");
    CHECK(path_seen({"crowd.cu", "a/samples/crowd.cu", ".hidden/src/samples/crowd.cu"}) == "a/samples/crowd.cu");
    CHECK(path_seen({"old/crowd.cu"}) == "/src/samples/crowd.cu");
    CHECK(path_seen({"a/samples/crowd.cu", "b/samples/crowd.cu"}) == "/src/samples/crowd.cu");
}

TEST_CASE("sources: an editor on Windows sees its own paths") {
    const Project project("-fdebug-prefix-map=/=/mnt/c/");
    std::string folder = "c:" + project / "real/src/";
    std::ranges::replace(folder, '/', '\\');
    CHECK(project.paths_seen(folder + "a.cpp") == folder + "a.cpp " + folder + "b.hpp");
    const Json map = Json::array({Json::array({"/mnt/c" + project / "real", R"(D:\Work)"})});
    CHECK(project.paths_seen(R"(d:\work\src\a.cpp)", {{"sourceMap", map}}) == R"(d:\work\src\a.cpp D:\Work\src\b.hpp)");
}

TEST_CASE("sources: the program's files and libraries are listed") {
    Host debug("values");
    debug.run_to("square");
    CHECK_THAT(debug.request("loadedSources").dump(), has(modes_source()) && has("modes.hpp"));
    const Json all = debug.request("modules", Json::object());
    CHECK(all["modules"][0]["name"] == "subject");
    CHECK_THAT(all.dump(), has("libc.so.6") && has("addressRange"));
    const Json page = debug.request("modules", {{"startModule", 1}, {"moduleCount", 1}});
    CHECK(page["modules"] == Json::array({all["modules"][1]}));
    CHECK(page["totalModules"] == all["modules"].size());
    CHECK_THROWS_WITH(debug.request("source", {{"sourceReference", 0}, {"source", {{"path", "/gone.c"}}}}),
                      has("'sourceMap'"));
    debug.finish();
}

}  // namespace gpudap::test
