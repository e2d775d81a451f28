#include "backend/cuda/probes/code/lines/moved_instructions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace gpudap::backend::probes {

void take_lines_from_twins(std::span<const PtxInstruction> instructions, std::span<LineChain> lines) {
    if (std::ranges::none_of(instructions, &PtxInstruction::has_line_zero)) return;
    std::map<std::string, std::map<std::string, std::size_t>> twins_by_shape;
    // A shape names the place of an operand by a number, or it would grow with each instruction that has no line.
    std::map<std::string, std::size_t> numbers_of_places;
    std::map<std::string_view, std::size_t> places_of_registers;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const InstructionParts parts = split_instruction(instructions[index].text);
        if (!parts.has_result()) continue;
        std::string shape(parts.opcode);
        bool is_constant = parts.name() == "mov";
        for (const std::string_view word : parts.read_words()) {
            const auto place = places_of_registers.find(word);
            shape += place != places_of_registers.end() ? fmt::format(" #{}", place->second) : fmt::format(" {}", word);
            is_constant = is_constant && place == places_of_registers.end();
        }
        LineChain& line = lines[index];
        std::map<std::string, std::size_t>& twins = twins_by_shape[shape];
        if (!line.links.empty()) {
            twins.try_emplace(line.directives(), index);
        } else if (twins.size() == 1) {
            line = lines[twins.begin()->second];
        }
        // A constant may be set at any line, so it is known by its value.
        const std::string place =
            is_constant || line.links.empty() ? shape : std::string(parts.opcode) + line.directives();
        const std::size_t number = numbers_of_places.try_emplace(place, numbers_of_places.size()).first->second;
        for (const std::string_view result : parts.written_words()) places_of_registers[result] = number;
    }
}

}  // namespace gpudap::backend::probes
