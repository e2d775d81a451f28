// `gpu-dap setup qtcreator`, on the settings that Qt Creator 16 wrote at its first start.

#include <filesystem>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

class QtSettings {
public:
    QtSettings() {
        for (const char* name : {"debuggers.xml", "profiles.xml"})
            write_text(path(name), read_text(fixture("clients/qtcreator-16/") + name));
    }
    const TemporaryFolder& root() const { return root_; }
    std::string path(const std::string& name) const { return root_ / ("QtProject/qtcreator/" + name); }
    std::string text(const std::string& name) const { return read_text(path(name)); }
    void edit(const std::string& name, const std::string& from, const std::string& to) const {
        std::string content = text(name);
        write_text(path(name), content.replace(content.find(from), from.size(), to));
    }
    Outcome set_up() const {
        return run({"env", "XDG_CONFIG_HOME=" + root_.path(), built("gpu-dap"), "setup", "qtcreator"});
    }
    Outcome remove() const {
        return run({built("gpu-dap"), "setup", "qtcreator", "--remove", "--settings-dir", path("")});
    }
    std::string everything() const {
        std::map<std::string, std::string> files;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(root_.path() + "/QtProject"))
            files[entry.path()] = entry.is_regular_file() ? read_text(entry.path()) : "";
        return Json(files).dump();
    }

private:
    TemporaryFolder root_;
};

constexpr const char* file_types = "mimetypes/modifiedmimetypes.xml";

std::string with_short_empty_lists(std::string xml) {
    const std::string long_form = "\"></valuelist>";
    while (xml.find(long_form) != std::string::npos) xml.replace(xml.find(long_form), long_form.size(), "\"/>");
    return xml;
}

}  // namespace

TEST_CASE("setup qtcreator: it adds its entries once, with a backup, and takes them out again") {
    const QtSettings settings;
    const std::string kits = settings.text("profiles.xml");
    const std::string debuggers = settings.text("debuggers.xml");
    REQUIRE(settings.set_up().exit_code == 0);
    CHECK_THAT(settings.text("debuggers.xml"), has(built("gpu-dap")) && has(R"(key="EngineType">1024<)"));
    CHECK_THAT(settings.text("profiles.xml"),
               has("Profile.1") && has(R"("Debugger.Information">gpu-dap<)") && has("GPU (gpu-dap)"));
    CHECK_THAT(settings.text(file_types), has("*.cpp;") && has(";*.cu;*.hip\"") && has(";*.cuh\""));
    CHECK(settings.text("profiles.xml.gpu-dap-backup") == kits);

    const std::string once = settings.everything();
    CHECK(settings.set_up().exit_code == 0);
    CHECK(settings.everything() == once);

    CHECK(settings.remove().exit_code == 0);
    CHECK(with_short_empty_lists(settings.text("profiles.xml")) == kits);
    CHECK(settings.text("debuggers.xml") == debuggers);
    CHECK_THAT(settings.text(file_types), !has("mime-type"));
    CHECK(settings.remove().exit_code == 0);
}

TEST_CASE("setup qtcreator: what the user had before, or has changed since, stays") {
    const QtSettings settings;
    write_text(settings.path(file_types),
               "\xEF\xBB\xBF<mime-info>\r\n<mime-type type=\"text/x-c++src\" pattern=\"*.ixx;*.cu\"/></mime-info>");
    std::filesystem::rename(settings.path("profiles.xml"), settings.root() / "linked.xml");
    std::filesystem::create_symlink(settings.root() / "linked.xml", settings.path("profiles.xml"));
    REQUIRE(settings.set_up().exit_code == 0);
    CHECK_THAT(settings.text(file_types), has(R"("*.ixx;*.cu;*.hip")"));
    settings.edit(file_types, "*.cuh", "*.cuh;*.inl");
    settings.edit("profiles.xml", "GPU (gpu-dap)", "Mine &amp; more");
    REQUIRE(settings.set_up().exit_code == 0);
    CHECK_THAT(read_text(settings.root() / "linked.xml"), has("Mine &amp; more") && !has("Profile.2"));
    REQUIRE(settings.remove().exit_code == 0);
    CHECK_THAT(settings.text(file_types), has(R"("*.ixx;*.cu")") && has("*.h;*.inl") && !has("cuh"));
}

TEST_CASE("setup qtcreator: the copy of an installer's kit is the user's own, in constructed keys of later versions") {
    const QtSettings settings;
    const std::string name = R"(<value type="QString" key="PE.Profile.Name">)";
    settings.edit("profiles.xml", name,
                  R"(<value type="int" key="DetectionSource.type">2</value>)"
                  R"(<value type="QString" key="DetectionSource.id">SDK.desktop</value>)" +
                      name);
    REQUIRE(settings.set_up().exit_code == 0);
    const std::string kits = settings.text("profiles.xml");
    const std::size_t ours = kits.find("Profile.1");
    CHECK_THAT(kits.substr(0, ours), has(R"("DetectionSource.type">2<)") && has("SDK.desktop"));
    CHECK_THAT(kits.substr(ours), has(R"("DetectionSource.type">0<)") && !has("SDK.desktop"));
}

TEST_CASE("setup qtcreator: it refuses with the reason, and changes nothing") {
    const QtSettings settings;
    std::optional<Background> editor;
    const std::string reason =
        GENERATE("is not XML", "has no DebuggerItem.0", "too old", "is running", "Start and close");
    if (reason == "is not XML") write_text(settings.path(file_types), "<mime-info><mime");
    if (reason == "has no DebuggerItem.0") settings.edit("debuggers.xml", "DebuggerItem.0", "Other");
    if (reason == "too old") settings.edit("profiles.xml", "QtCreator 16.", "QtCreator 9.");
    if (reason == "Start and close") std::filesystem::remove(settings.path("profiles.xml"));
    if (reason == "is running") {
        const std::string script = settings.root().script("qtcreator", "echo up; read -r line");
        editor.emplace(std::vector<std::string>{script, "-settingspath", settings.root().path()}).wait_for("up");
    }
    const std::string before = settings.everything();
    const Outcome outcome = settings.set_up();
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.errors, has(reason));
    CHECK(settings.everything() == before);
}

}  // namespace gpudap::test
