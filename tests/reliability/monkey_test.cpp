#include "reliability/monkey.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "end-to-end/sessions.hpp"
#include "reliability/soak.hpp"

namespace gpudap::test {
namespace {

constexpr int requests_per_session = 500;
constexpr int spare_sessions = 10;

Habitat on_host(unsigned seed) {
    const std::array modes{"values", "spin", "threads", "throws", "writes", "crash"};
    return {{{"program", built("subject")}, {"args", {modes.at(seed % modes.size())}}, {"stopOnEntry", seed % 4 != 3}},
            subject_source(),
            {subject_line("main"), subject_line("loop"), subject_line("square"), subject_line("lap"),
             subject_line("inner"), subject_line("threaded"), 1, 9999},
            {"square", "spin", "work", "writes", "absent"},
            {"calls", "&calls", "million", "total", "point", "*wild", "square(2)", "argv[0]", "mode", "absent", "next",
             "continue", "info frame", "1 +", "gpu where"},
            {"calls > 1", "i == 3", "absent", "1", "*wild"}};
}

Habitat on_gpu(Json config, std::string source) {
    return {std::move(config),
            std::move(source),
            {6, 9, 14, 22, 24, 26, 30, 35, 47},
            {"reduce", "weigh", "main"},
            {"i", "tid", "s", "in", "in[i]", "tile", "threadIdx", "absent", "gpu where", "gpu across i",
             "gpu focus thread 33", "gpu next warp", "gpu why"},
            {"i == 300", "threadIdx.x == 3", "w > 100", "absent"}};
}

Habitat make_habitat(const std::string& kind, unsigned seed, const TemporaryFolder& folder) {
    if (kind == "gdb") return on_host(seed);
    if (kind == "core dump") {
        need_cuda_gdb();
        const std::array cores{"crowd", "global", "hang", "assert", "shared"};
        return on_gpu({{"coreFile", unpack_core(cores.at(seed % cores.size()), folder)}}, "/src/samples/crowd.cu");
    }
    if (kind == "recording") {
        const std::array names{"tour", "steps", "goto", "branches", "hit-counts", "pause", "fault"};
        const std::string path = fixture(std::string("recordings/") + names.at(seed % names.size()) + ".rec");
        return on_gpu({{"replay", path}}, recorded_folder(path) + "/reduce.cu");
    }
    std::filesystem::copy_file("/bin/true", folder / "reduce");
    std::filesystem::copy_file(fixture("samples/reduce.cu"), folder / "reduce.cu");
    return on_gpu({{"program", folder / "reduce"},
                   {"cwd", folder.path()},
                   {"debuggerPath", fixture("../tests/rocm/stand-in/rocgdb")}},
                  folder / "reduce.cu");
}

class MonkeySession {
public:
    MonkeySession(Habitat habitat, unsigned seed, std::map<std::string, int>& successes)
        : monkey_(std::move(habitat), seed),
          random_(seed),
          debug_({{"clientID", seed % 3 == 2 ? "QtCreator" : "vscode"}, {"supportsProgressReporting", seed % 2 == 0}}),
          successes_(successes) {}

    void play() {
        std::array opening{"launch", "setBreakpoints", "configurationDone"};
        std::swap(opening[0], opening.at(random_.below(3)));
        for (const char* command : opening) send(command);
        while (last_ < requests_per_session) {
            await_responses();
            std::this_thread::sleep_for(std::chrono::microseconds(random_.below(1000)));
            for (std::size_t left = 1 + random_.below(1 + random_.below(8)); left > 0; --left)
                send(monkey_.choose_command());
        }
        const std::vector<pid_t> processes = os::descendants_of(debug_.pid());
        ++last_;
        debug_.finish();
        await_responses();
        CHECK(miscounted_responses(responses_, last_) == no_faults);
        CHECK(survivors_of(processes) == nobody);
    }

    std::string last_requests() const {
        return trail_.substr(trail_.size() - std::min<std::size_t>(trail_.size(), 3000));
    }

private:
    void send(const std::string& command) {
        const Json arguments = monkey_.arguments_for(command);
        last_ = debug_.send(command, arguments);
        trail_ += std::to_string(last_) + " " + command + " " +
                  (command == "evaluate" ? arguments["expression"].dump() : "") + "\n";
    }

    void await_responses() {
        while (true) {
            for (const Json& message : debug_.take_messages()) take(message);
            if (std::cmp_greater_equal(responses_.size(), last_)) return;
            debug_.read_or_throw("a response");
        }
    }

    void take(const Json& message) {
        monkey_.learn_from(message);
        if (message["type"] != "response") return;
        responses_.push_back(message);
        if (message["success"] == true) ++successes_[message["command"]];
        trail_ += "  " + message["request_seq"].dump() + " " + message.value("message", "done").substr(0, 60) + "\n";
    }

    Monkey monkey_;
    Random random_;
    Debug debug_;
    std::map<std::string, int>& successes_;
    std::vector<Json> responses_;
    std::string trail_;
    int last_ = 1;
};

void set_monkey_loose(const std::string& kind, int sessions) {
    std::map<std::string, int> successes;
    // Or it has only been testing refusals. A session's program may end before the monkey has looked at it.
    const auto has_read_values = [&successes] {
        return std::ranges::all_of(std::array{"stackTrace", "scopes", "variables", "evaluate"},
                                   [&successes](const char* command) { return successes[command] > 0; });
    };
    for (int played = 0; played < sessions + (has_read_values() ? 0 : spare_sessions); ++played) {
        const unsigned seed = first_seed() + played;
        INFO("GPU_DAP_SEED=" << seed);
        const TemporaryFolder folder;
        MonkeySession session(make_habitat(kind, seed, folder), seed, successes);
        try {
            session.play();
        } catch (const std::exception& error) {
            FAIL_CHECK(error.what() << "\n" << session.last_requests());
        }
    }
    CHECK(has_read_values());
}

}  // namespace

TEST_CASE("monkey: on gdb") {
    set_monkey_loose("gdb", length(3, 110));
}

TEST_CASE("monkey: on core dumps") {
    set_monkey_loose("core dump", length(1, 20));
}

TEST_CASE("monkey: on recordings") {
    set_monkey_loose("recording", length(7, 42));
}

TEST_CASE("monkey: on a constructed rocgdb") {
    set_monkey_loose("rocgdb", length(1, 28));
}

}  // namespace gpudap::test
