#include <sstream>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("man page: it names each subcommand, and in its section each option") {
    std::string manual = read_text(fixture("../docs/gpu-dap.1"));
    std::erase(manual, '\\');
    const std::string help = run({built("gpu-dap"), "--help"}).output;
    std::map<std::string, std::string> sections{{".SH DESCRIPTION", help}};
    std::istringstream listed(help.substr(help.find("Subcommands:")));
    for (std::string line; std::getline(listed, line);) {
        if (!line.starts_with("  ") || line[2] == ' ') continue;
        const std::string name = line.substr(2, line.find(' ', 2) - 2);
        sections[".SS " + name] = run({built("gpu-dap"), name, "--help"}).output;
    }
    CHECK(sections.size() >= 5);
    for (const auto& [heading, options] : sections) {
        const std::size_t start = manual.find(heading);
        REQUIRE(start != std::string::npos);
        const std::string section = manual.substr(start, manual.find("\n.S", start) - start);
        std::istringstream lines(options);
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with("  -") && !line.starts_with("  -h"))
                CHECK_THAT(section, has(line.substr(2, line.find(' ', 2) - 2)));
        }
    }
}

}  // namespace gpudap::test
