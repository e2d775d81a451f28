// Sessions with real debuggers, through the built binary.
#pragma once

#include <string>

#include "support/background.hpp"
#include "support/catch.hpp"
#include "support/debug.hpp"
#include "support/endings.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {

inline std::string subject_source() {
    return fixture("host/subject.cpp");
}

inline int subject_line(const std::string& name) {
    return mark(subject_source(), name);
}

inline std::string modes_source() {
    return fixture("host/modes.cpp");
}

/// Builds `source` with these flags in `folder`, and gives the program's path.
inline std::string compile(const std::string& folder, const std::string& source, const std::string& flags = "") {
    const Outcome outcome = run({"sh", "-c", R"(cd "$0" && c++ -g $2 "$1" -o program)", folder, source, flags});
    REQUIRE(outcome.errors.empty());
    return folder + "/program";
}

/// fixtures/host/subject.cpp under gdb, launched in that mode and not yet started.
class Host : public Debug {
public:
    explicit Host(const std::string& mode, const Json& more_keys = Json::object(), const Json& client = Json::object())
        : Debug(client) {
        Json config = {{"program", built("subject")}, {"args", {mode}}, {"debuggerArgs", {"-nx"}}};
        config.update(more_keys);
        launch(config);
    }

    Json break_at(const std::vector<Json>& breakpoints) { return Debug::break_at(subject_source(), breakpoints); }
    Frame run_to(const std::string& name) {
        break_at({subject_line(name)});
        run_to_stop();
        return frame();
    }
    /// The same for a mark in modes.cpp.
    Frame run_to_mode(const std::string& name) {
        Debug::break_at(modes_source(), {mark(modes_source(), name)});
        run_to_stop();
        return frame();
    }
};

/// A dump from fixtures/cores under cuda-gdb, at its stop.
class Core : public Debug {
public:
    explicit Core(const std::string& name, Json config = Json::object(), const Json& client = Json::object())
        : Debug(client) {
        need_cuda_gdb();
        config["coreFile"] = unpack_core(name, folder_);
        launch(config);
        stop = run_to_stop();
    }

    Json stop;

private:
    TemporaryFolder folder_;
};

inline Outcome replay(const std::string& recording, bool strict = true) {
    return strict ? run({built("gpu-dap"), "replay", "--strict", recording})
                  : run({built("gpu-dap"), "replay", recording});
}

inline void check_strict(const std::string& recording) {
    const Outcome outcome = replay(recording);
    INFO(recording << ": " << outcome.errors);
    CHECK(outcome.exit_code == 0);
}

}  // namespace gpudap::test
