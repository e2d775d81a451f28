// The program is nvcc's work. nvidia-smi, and the files under /proc, are constructed.
#include "backend/cuda/cuda.hpp"
#include "backend/gpu_code.hpp"
#include "end-to-end/sessions.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

struct Clinic {
    Clinic() { need_cuda_gdb(); }

    void install_driver(const std::string& cuda, const std::string& row) const {
        folder.script("nvidia-smi",
                      "if [ $# = 0 ]; then echo '| CUDA Version: " + cuda + " |'; else echo '" + row + "'; fi");
    }

    Outcome doctor(std::vector<std::string> arguments, const std::string& variable = "GPU_DAP_CONFIG=") const {
        arguments.insert(arguments.begin(),
                         {"env", "-C", fixture(""), "PATH=" + folder.path() + ":" + environment_variable("PATH"),
                          variable, built("gpu-dap"), "doctor"});
        return run(arguments);
    }

    /// What the console says once the program has ended, with a breakpoint on that line.
    std::string warning_for(const std::string& sample, int line, Json config) const {
        Debug debug;
        config["program"] = program;
        // Its runtime library is not found, so it ends at once.
        config["env"] = {{"LD_LIBRARY_PATH", nullptr}};
        debug.launch(config);
        debug.break_at(fixture("samples/" + sample), {line});
        debug.start();
        debug.wait_for_exit();
        debug.finish();
        return debug.output("stderr");
    }

    TemporaryFolder folder;
    std::string program = unpack_fixture("programs/mixed", folder);
};

}  // namespace

TEST_CASE("doctor: it names the files that lack -G, the sourceMap, and the flags") {
    const Clinic clinic;
    clinic.install_driver("99.0", "580.1, 9.0, Disabled, NVIDIA H100");
    const Outcome outcome = clinic.doctor({clinic.program});
    CHECK_THAT(outcome.output, has("ok       GPU: NVIDIA H100, sm_90, with driver 580.1. It drives no display.") &&
                                   has("Built with -G: crowd.cu. With -lineinfo, and so with no variables: spin.cu.") &&
                                   has("Built without -G: /src/samples/reduce.cu.") &&
                                   has("$<COMPILE_LANGUAGE:CUDA>") && has("qmake") &&
                                   has(R"("sourceMap": {"/src":")") && has("ok       cuda-gdb: ") &&
                                   has("ok       architecture"));
    CHECK(outcome.exit_code == 0);
    const Json report = Json::parse(clinic.doctor({"--json"}).output);
    CHECK(report["version"] == 1);
    CHECK(report["checks"][0]["topic"] == "gdb");
}

TEST_CASE("doctor: an old driver, a display, the wrong architecture and plain gdb each get their fix") {
    const Clinic clinic;
    clinic.install_driver("11.4", "470.1, 7.5, Enabled, Quadro, Mobile");
    const Outcome old = clinic.doctor({clinic.program});
    CHECK(old.exit_code == 1);
    CHECK_THAT(old.output, has("problem  cuda-gdb") && has("Upgrade the driver, or use cuda-gdb 11.4") &&
                               has("warning  GPU: Quadro, Mobile") && has("It drives a display") &&
                               has("none of which runs on sm_75"));

    clinic.folder.script("nvidia-smi", "echo 'Driver/library version mismatch'; exit 18");
    CHECK_THAT(clinic.doctor({clinic.program, "--debugger-path", need_program("gdb")}).output,
               has("problem  GPU: nvidia-smi exited with code 18: Driver/library version mismatch") &&
                   has("That cannot stop in this program's kernels"));
    CHECK_THAT(clinic.doctor({built("subject"), "--debugger-path", "/bin/true"}).output, has("does not speak GDB/MI"));
    CHECK_THAT(clinic.doctor({fixture("samples/reduce.cu")}).errors, has("Name the built binary"));
    CHECK(clinic.doctor({clinic.folder / "missing"}).exit_code == 2);
}

TEST_CASE("doctor: in a separable build each object's flags count, and not the link's") {
    const Clinic clinic;
    clinic.install_driver("99.0", "580.1, 9.0, Disabled, NVIDIA H100");
    CHECK_THAT(clinic.doctor({unpack_fixture("programs/separable", clinic.folder)}).output,
               has("Built with -G: crowd.cu. With -lineinfo, and so with no variables: spin.cu."));

    const std::string library = unpack_fixture("programs/libseparable.so", clinic.folder);
    CHECK(backend::detail_for(backend::read_gpu_code(library), "crowd.cu") == backend::DebugDetail::full);
    write_text(clinic.folder / "main.cpp", "int main() {}");
    // The linker warns that the library's runtime is missing.
    REQUIRE(run({"c++", "-g", clinic.folder / "main.cpp", "-Wl,--no-as-needed,--allow-shlib-undefined", library, "-o",
                 clinic.folder / "app"})
                .exit_code == 0);
    CHECK_THAT(clinic.doctor({clinic.folder / "app"}).output, has("ok       GPU code: Built with -G: crowd.cu.") &&
                                                                  has("ok       architecture") &&
                                                                  has("cuda-gdb, because a library"));
}

TEST_CASE("doctor: where no kernel could be debugged, it says so") {
    const TemporaryFolder empty;
    const backend::Checks bare =
        backend::check_machine({.places = {[](const std::string&) { return ""; }, empty.path()}});
    CHECK(bare.back().level == backend::Check::Level::warning);
    CHECK_THAT(bare.back().finding, has("no kernel can be debugged"));

    const Clinic clinic;
    clinic.install_driver("99.0", "580.1, 9.0, Disabled, NVIDIA H100");
    CHECK_THAT(clinic.doctor({built("subject")}).output, has("warning  launch") && has("cannot stop in any kernel"));
    const auto with_defaults = [&](const Json& keys) {
        write_text(clinic.folder / "defaults.json", keys.dump());
        return clinic.doctor({}, "GPU_DAP_CONFIG=" + clinic.folder / "defaults.json").output;
    };
    CHECK_THAT(with_defaults({{"debugger", "gdb"}}), has("warning  launch"));
    for (const char* visible : {"", "-1", "1,0"})
        CHECK_THAT(with_defaults({{"env", {{"CUDA_VISIBLE_DEVICES", visible}}}}), has("hides every GPU"));
    CHECK_THAT(with_defaults({{"env", {{"CUDA_VISIBLE_DEVICES", "0,7"}}}}), !has("hides every GPU"));
}

TEST_CASE("doctor: ptrace rights and WSL are read from the system's files") {
    const TemporaryFolder root;
    const backend::CheckSubject subject{.places = {[](const std::string&) { return ""; }, root.path()},
                                        .kind = {backend::FileKind::Type::program, &backend::cuda_vendor()}};
    const auto finding_on = [](const backend::Checks& checks, const std::string& topic) {
        const auto found = std::ranges::find(checks, topic, &backend::Check::topic);
        return found == checks.end() ? "" : found->finding + " " + found->fix;
    };
    CHECK(finding_on(backend::check_machine(subject), "WSL").empty());
    write_text(root / "proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n");
    CHECK_THAT(finding_on(backend::check_machine(subject), "WSL"), has("EnableInterface"));

    write_text(root / "proc/sys/kernel/yama/ptrace_scope", "1\n");
    CHECK_THAT(finding_on(backend::check_machine(subject), "ptrace"), has("but not attach") && has("ptrace_scope=0"));
    write_text(root / "proc/self/status", "Name:\ta\nCapEff:\t0000000000080000\nCapBnd:\t0\n");
    CHECK_THAT(finding_on(backend::check_machine(subject), "ptrace"), has("and attach to your own"));
    write_text(root / "proc/sys/kernel/yama/ptrace_scope", "3\n");
    CHECK_THAT(finding_on(backend::check_machine(subject), "ptrace"), has("nothing can be debugged"));
}

TEST_CASE("doctor: a damaged program gives no more code than a whole one") {
    const TemporaryFolder folder;
    const std::string program = unpack_fixture("programs/mixed", folder);
    const std::string whole = read_text(program);
    const std::size_t units = backend::read_gpu_code(program).size();
    REQUIRE(units >= 3);
    Random random(7);
    for (int round = 0; round < 200; ++round) {
        std::string damaged = whole;
        const std::size_t start = round % 2 == 0 ? 0 : whole.find("\x50\xed\x55\xba");
        damaged.at(start + random.below(96)) = static_cast<char>(random.below(256));
        write_text(program, damaged);
        CHECK(backend::read_gpu_code(program).size() <= units);
    }
}

TEST_CASE("unbound: by the program's end, a kernel's breakpoint that found no code says why") {
    const Clinic clinic;
    const Json mapped = {{"sourceMap", {{"/src/samples", fixture("samples")}}}};
    CHECK_THAT(clinic.warning_for("reduce.cu", 22, mapped),
               has("The breakpoint at reduce.cu:22 found no code. No GPU code in mixed was built from this file with "
                   "-G. Build with nvcc -g -G."));
    CHECK_THAT(clinic.warning_for("crowd.cu", 6, mapped),
               has("no kernel with code at this line was launched") && !has("-G"));
    CHECK_THAT(clinic.warning_for("crowd.cu", 6, Json::object()),
               has("built from /src/samples/crowd.cu. If that is this file, add \"sourceMap\": {\"/src\":\"" +
                   fixture("samples").substr(0, fixture("").size() - 1) + "\"}"));
    Json plain = mapped;
    plain["debugger"] = "gdb";
    CHECK_THAT(clinic.warning_for("crowd.cu", 6, plain), has("Plain gdb is in use"));

    Debug debug;
    debug.launch({{"program", clinic.program}});
    CHECK_THAT(debug.break_at(fixture("samples/reduce.cu"), {22})[0].value("message", ""),
               has("was built from this file with -G"));
    debug.finish();
}

TEST_CASE("unbound: a debugger that cannot reach the GPU is quoted") {
    const Clinic clinic;
    const Json says = {R"(echo Incompatible CUDA driver version.\n)"};
    CHECK_THAT(clinic.warning_for("crowd.cu", 6, {{"setupCommands", says}}),
               has("could not reach the GPU: Incompatible CUDA driver version."));
}

}  // namespace gpudap::test
