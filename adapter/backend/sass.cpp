#include "backend/sass.hpp"

#include <algorithm>

#include "mi/text.hpp"

namespace gpudap::backend {

Flow flow_of_sass(std::string_view instruction) {
    instruction = mi::trim(instruction.substr(0, instruction.find(';')));
    const bool predicated = instruction.starts_with('@');
    if (predicated) instruction = mi::trim(instruction.substr(std::min(instruction.find(' '), instruction.size())));
    const std::string_view opcode = instruction.substr(0, instruction.find_first_of(". "));
    if (opcode == "BRA" || opcode == "JMP")
        return {Flow::Kind::jump,
                mi::to_number<std::uint64_t>(instruction.substr(instruction.find_last_of(" ,") + 1), 16)};
    if (opcode == "BRX" || opcode == "BRXU" || opcode == "JMX" || opcode == "JMXU") return {Flow::Kind::jump};
    if (opcode == "RET") return {Flow::Kind::return_to_caller};
    if (predicated) return {};
    if (opcode == "EXIT") return {Flow::Kind::exit};
    // With a second operand, a barrier waits for only so many threads.
    if (instruction.starts_with("BAR.SYNC") && instruction.find(',') == std::string_view::npos)
        return {Flow::Kind::barrier};
    return {};
}

}  // namespace gpudap::backend
