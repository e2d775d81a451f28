#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backend/interfaces/instructions.hpp"
#include "base/work.hpp"
#include "debugger/selection.hpp"
#include "mi/frame.hpp"
#include "mi/machine.hpp"

namespace gpudap::debugger {

/// This asks what the debugger knows of the program as a whole. Paths are spelled as the debugger has them.
class Symbols {
public:
    Symbols(link::Channel& channel, Selection& selection, const backend::Instructions& instructions)
        : channel_(channel), selection_(selection), instructions_(instructions) {}

    Task<std::vector<mi::Library>> libraries();
    /// The files are sorted, and each comes once.
    Task<std::vector<std::string>> source_files();
    /// A namesake is a source file with the same name as `path`, in whatever folder.
    Task<std::vector<std::string>> namesakes_of(std::string path);
    /// This lists the lines in [first, last] that have loaded code.
    Task<std::vector<int>> lines_with_code(std::string file, int first, int last, Work& work);
    /// A line's GPU code comes in pieces. This lists the last instruction of each, from the address to the next line.
    Task<std::set<std::uint64_t>> last_instructions_in_line(std::uint64_t address);
    struct CodeSymbol {
        std::string function;
        std::string section;
        std::uint64_t offset = 0;
        /// The debugger has read the code from this file. The name is empty for the program's own.
        std::string file;
    };
    /// An address that is in no function gets an empty symbol.
    Task<std::vector<CodeSymbol>> symbols_at(std::vector<std::uint64_t> addresses);
    /// This finds where the function that holds the address begins, if that is known.
    Task<std::optional<mi::SourceLine>> first_line_of(std::uint64_t address);
    /// This keeps the addresses that are in GPU code. Each is looked up once.
    Task<std::vector<std::uint64_t>> on_gpu(std::vector<std::uint64_t> addresses);
    /// A completion is a whole console line that starts with `line`.
    Task<std::vector<std::string>> completions(Context context, std::string line);

    /// These read a file on the debugger's machine, or on that of its remote target. Neither read is recorded.
    Task<std::optional<std::string>> list_source(std::string file);
    Task<std::optional<std::string>> fetch_from_target(std::string file);

private:
    link::Channel& channel_;
    Selection& selection_;
    const backend::Instructions& instructions_;
    std::map<std::uint64_t, bool> is_on_gpu_;
};

}  // namespace gpudap::debugger
