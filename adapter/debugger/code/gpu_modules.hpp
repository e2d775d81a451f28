#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "debugger/symbols/symbols.hpp"

namespace gpudap::debugger {

/// This asks the link what the loaded GPU modules hold and the debugger does not tell. Until the link has said that it
/// can answer, nothing is asked, and each result is empty.
class GpuModules {
public:
    GpuModules(link::Channel& channel, Symbols& symbols) : channel_(channel), symbols_(symbols) {}

    void on_record(const mi::AsyncRecord& record);
    /// Code may have been unloaded, and other code may have its addresses.
    void forget_addresses();
    void forget_all();

    struct Function {
        struct Line {
            std::uint64_t address = 0;
            mi::SourceLine source;
            /// A line of an inlined function has that function's symbol, and the line of its call, counted from 1.
            std::string inlined_function;
            std::size_t call = 0;
        };
        struct Parameter {
            std::uint64_t address = 0;
            std::uint64_t size = 0;
        };

        std::string symbol;
        std::uint64_t start = 0;
        std::uint64_t size = 0;
        std::vector<Line> lines;
        std::vector<Parameter> parameters;
        /// This maps each address inside an exit fence to that of the exit which it stands for.
        std::map<std::uint64_t, std::uint64_t> detours;
    };
    /// The result is null for code that was built with variables, since the debugger knows all of that.
    Task<std::shared_ptr<const Function>> optimised_function(mi::Frame frame);

    /// This gives the frame as it would be at `address`: first each call that is inlined there, and last itself. They
    /// all have its level. The list is empty unless the code is optimised and has a line there.
    Task<std::vector<mi::Frame>> frames_at(mi::Frame frame, std::uint64_t address);
    /// The debugger takes an exit fence for a part of the function before it, and then invents callers. For a thread
    /// that stands in one, this gives the kernel's frame at its exit. Any other stack comes back as it is.
    Task<std::vector<mi::Frame>> outside_exit_fence(std::vector<mi::Frame> stack);
    /// This adds the inlined calls to a GPU thread's stack.
    Task<std::vector<mi::Frame>> with_inlined_calls(std::vector<mi::Frame> stack);

    struct Reference {
        std::string name;
        std::uint64_t address = 0;
        /// A string's text is one of these.
        std::vector<std::string> texts;
    };
    /// This finds the symbol whose address the instruction holds, or else loads from that offset of the module's table.
    Task<std::optional<Reference>> reference_in(std::uint64_t instruction, std::optional<std::uint64_t> table_offset);

    /// This maps the name of each local in the function at the address to the first line that declares one.
    Task<std::map<std::string, int>> declarations_around(std::uint64_t address);

    /// The symbol is empty if there is nothing to ask about.
    Task<Symbols::CodeSymbol> symbol_at(std::uint64_t address);
    /// This asks about the symbol's section, and keeps the answer.
    Task<mi::Value> ask(std::string action, Symbols::CodeSymbol symbol, std::string offsets = "[]");

private:
    link::Channel& channel_;
    Symbols& symbols_;
    bool can_ask_ = false;
    /// The keys are commands. Each load of a module has a file of its own, so the answers stay true.
    std::map<std::string, mi::Value> answers_;
    std::set<std::string> files_with_variables_;
    std::set<std::string> functions_with_variables_;
    std::vector<std::shared_ptr<const Function>> optimised_;
};

}  // namespace gpudap::debugger
