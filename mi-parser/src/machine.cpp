#include "mi/machine.hpp"

namespace gpudap::mi {
namespace {

Instruction read_instruction(const Value& tuple) {
    return {.address = tuple["address"].address().value_or(0),
            .text = tuple["inst"].text(),
            .bytes = tuple["opcodes"].text(),
            .function = tuple["func-name"].text(),
            .offset = tuple["offset"].number<std::uint64_t>().value_or(0)};
}

bool append_byte(std::string& bytes, std::string_view digits) {
    const std::optional<std::uint8_t> byte = to_number<std::uint8_t>(digits, 16);
    if (byte) bytes += static_cast<char>(*byte);
    return byte.has_value();
}

}  // namespace

std::vector<Instruction> read_instructions(const Value& results) {
    std::vector<Instruction> instructions;
    for (const Field& entry : results["asm_insns"].fields()) {
        if (entry.value.has("address")) instructions.push_back(read_instruction(entry.value));
        for (const Field& on_line : entry.value["line_asm_insn"].fields()) {
            instructions.push_back(read_instruction(on_line.value));
            instructions.back().source = read_source_line(entry.value);
        }
    }
    return instructions;
}

std::string read_memory_bytes(const Value& results) {
    std::string bytes;
    if (results["memory"].fields().empty()) return bytes;
    const Value& block = results["memory"].fields().front().value;
    if (block["offset"].address().value_or(0) != 0) return bytes;
    const std::string_view contents = block["contents"].view();
    for (std::size_t at = 0; at + 1 < contents.size(); at += 2) {
        if (!append_byte(bytes, contents.substr(at, 2))) break;
    }
    for (const Field& cell : block["data"].fields()) {
        if (!append_byte(bytes, cell.value.text())) break;
    }
    return bytes;
}

std::vector<std::string> read_register_names(const Value& results) {
    return read_each(results["register-names"], [](const Value& name) { return name.text(); });
}

std::map<std::size_t, std::string> read_register_values(const Value& results) {
    std::map<std::size_t, std::string> values;
    for (const Field& entry : results["register-values"].fields()) {
        if (const auto number = entry.value["number"].number<std::size_t>())
            values[*number] = entry.value["value"].text();
    }
    return values;
}

std::vector<Library> read_libraries(const Value& results) {
    return read_each(results["shared-libraries"], [](const Value& tuple) {
        Library library{tuple["target-name"].text()};
        if (const std::span<const Field> ranges = tuple["ranges"].fields(); !ranges.empty()) {
            library.first_address = ranges.front().value["from"].address().value_or(0);
            library.end_address = ranges.back().value["to"].address().value_or(0);
        }
        return library;
    });
}

std::vector<std::string> read_source_files(const Value& results) {
    return read_each(results["files"],
                     [](const Value& tuple) { return tuple[tuple.has("fullname") ? "fullname" : "file"].text(); });
}

}  // namespace gpudap::mi
