// This header reads memory, instructions, registers and loaded libraries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mi/frame.hpp"
#include "mi/value.hpp"

namespace gpudap::mi {

struct Instruction {
    std::uint64_t address = 0;
    /// The text is empty where there is no instruction.
    std::string text;
    /// The bytes are hexadecimal pairs with spaces between.
    std::string bytes;
    std::string function;
    std::uint64_t offset = 0;
    std::optional<SourceLine> source;
};

struct Library {
    std::string path;
    /// The library's code lies between these addresses, which are zero if unknown.
    std::uint64_t first_address = 0;
    std::uint64_t end_address = 0;
};

/// Reads the results of `-data-disassemble`, with or without source lines.
std::vector<Instruction> read_instructions(const Value& results);
/// Reads the results of `-data-read-memory-bytes`, or of `-data-read-memory` in one row of hexadecimal bytes, up to the
/// first byte that could not be read.
std::string read_memory_bytes(const Value& results);
/// Reads the results of `-data-list-register-names`. A register's number is its index, and a gap has an empty name.
std::vector<std::string> read_register_names(const Value& results);
/// Reads the results of `-data-list-register-values`, by register number.
std::map<std::size_t, std::string> read_register_values(const Value& results);
/// Reads the results of `-file-list-shared-libraries`.
std::vector<Library> read_libraries(const Value& results);
/// Reads the results of `-file-list-exec-source-files`. A path is absolute where the debugger knows that.
std::vector<std::string> read_source_files(const Value& results);

}  // namespace gpudap::mi
