#include "benchmarks/raw_debugger.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace gpudap::test {

RawDebugger::RawDebugger(const std::string& program, const std::string& arguments, const std::string& place,
                         const std::string& condition, const std::string& debugger)
    : process_({"/usr/bin/env", debugger, "-q", "--interpreter=mi3", "--tty=/dev/null", program}, {}),
      input_(process_.take_input()),
      output_(process_.take_output()) {
    if (!place.empty()) send({"-break-insert -f " + place});
    if (!condition.empty()) send({"-break-condition --force 1 " + condition});
    send({"-gdb-set max-value-size unlimited", "-exec-arguments " + arguments, "-exec-run"}, "*stopped");
}

std::string RawDebugger::send(const std::vector<std::string>& commands, const std::string& ending) {
    std::string text;
    for (const std::string& command : commands) text += (&command == &commands.back() ? "1" : "") + command + "\n";
    if (::write(input_.get(), text.data(), text.size()) < 0) throw std::runtime_error("The debugger has gone");
    std::string answer = "\n";
    std::array<char, 1 << 16> buffer;
    for (std::size_t end = std::string::npos, searched = 0;
         end == std::string::npos || !answer.ends_with("(gdb) \n");) {
        const ssize_t size = ::read(output_.get(), buffer.data(), buffer.size());
        if (size <= 0) throw std::runtime_error("The debugger has gone: " + answer);
        answer.append(buffer.data(), static_cast<std::size_t>(size));
        if (end == std::string::npos) end = answer.find(ending, searched);
        searched = answer.size() - std::min(answer.size(), ending.size());
    }
    if (answer.find("^error") != std::string::npos) throw std::runtime_error(answer);
    return answer;
}

}  // namespace gpudap::test
