#include "backend/checkup/checkup.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "backend/cuda/cuda.hpp"
#include "backend/rocm/rocm.hpp"
#include "mi/commands.hpp"
#include "mi/machine.hpp"
#include "mi/parser.hpp"
#include "os/captured_run.hpp"

namespace gpudap::backend {

DebuggerProbe probe_debugger(const std::string& path, const std::string& program) {
    namespace commands = mi::commands;
    std::string script = "1" + commands::has_command(cuda_vendor().marker_command()).text() + "\n3" +
                         commands::has_command(rocm_vendor().marker_command()).text() + "\n";
    if (!program.empty())
        script += commands::load_program(program).text() + "\n2" + commands::list_source_files().text() + "\n";
    const os::Captured run = os::run_captured({path, "-nx", "--interpreter=mi3", "-iex", "set debuginfod enabled off"},
                                              script + commands::exit().text() + "\n");
    DebuggerProbe probe;
    bool has_answered = false;
    std::string last_text;
    mi::Parser parser;
    parser.feed(run.text);
    parser.finish();
    while (const std::optional<mi::Record> record = parser.next()) {
        const auto* const stream = std::get_if<mi::StreamRecord>(&*record);
        if (stream != nullptr && probe.version.empty()) probe.version = stream->text.substr(0, stream->text.find('\n'));
        if (const auto* const line = std::get_if<mi::TextLine>(&*record); line != nullptr && !line->text.empty())
            last_text = line->text;
        const auto* const result = std::get_if<mi::ResultRecord>(&*record);
        if (result == nullptr) continue;
        has_answered = true;
        if (result->token == 1) probe.sees_cuda = result->results["command"]["exists"].text() == "true";
        if (result->token == 3) probe.sees_rocm = result->results["command"]["exists"].text() == "true";
        if (result->token == 2) probe.sources = mi::read_source_files(result->results);
    }
    if (!has_answered)
        probe.failure =
            (run.failure.empty() ? "does not speak GDB/MI" : run.failure) + (last_text.empty() ? "" : ": " + last_text);
    return probe;
}

std::optional<Version> version_after(std::string_view text, std::string_view label) {
    const std::size_t found = text.find(label);
    if (found == std::string_view::npos) return std::nullopt;
    std::istringstream rest{std::string(text.substr(found + label.size()))};
    Version version;
    char dot = 0;
    return rest >> version.major >> dot >> version.minor && dot == '.' ? std::optional(version) : std::nullopt;
}

std::string read_system_file(const SearchPlaces& places, const std::string& path) {
    std::string content;
    std::getline(std::ifstream(std::filesystem::path(places.root) / path), content, '\0');
    return std::string(mi::trim(content));
}

bool is_wsl(const SearchPlaces& places) {
    return read_system_file(places, "proc/sys/kernel/osrelease").find("icrosoft") != std::string::npos;
}

}  // namespace gpudap::backend
