#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "backend/checks.hpp"
#include "backend/discovery.hpp"
#include "backend/elf_file.hpp"
#include "backend/gpu_code.hpp"
#include "backend/interfaces/kernel_cache.hpp"
#include "backend/interfaces/sanitizer.hpp"
#include "base/task.hpp"
#include "link/channel.hpp"

namespace gpudap::backend {

enum class Float16 : std::uint8_t { half, bfloat };

/// How a vendor's debugger is found and recognised.
struct DebuggerFacts {
    /// The first name is the one that the launch key `debugger` takes.
    std::vector<std::string> names;
    /// The debugger has this MI command, and no other gdb does.
    std::string_view marker_command;
    /// The name is empty unless the vendor has its own build of gdbserver.
    std::string_view server_name;
    std::string_view usual_folder;
    /// These say where the debugger has been looked for in vain, and how to get it.
    std::string_view places_searched;
    std::string_view how_to_install;
};

/// How a vendor's programs, core dumps and sources are recognised.
struct FileFacts {
    /// A message calls the vendor's GPU code by this name.
    std::string_view language;
    std::string_view code_section;
    /// A program that links to any of these libraries uses the GPU. A running one has loaded the first.
    std::vector<std::string_view> libraries;
    /// The driver starts programs of these names for the debugger.
    std::vector<std::string_view> drivers_programs;
    /// With this variable set to 1, each launch waits for its kernel.
    std::string_view launch_blocking_variable;
    /// A host thread launches a kernel through a function whose name holds one of these.
    std::vector<std::string_view> launch_functions;
    /// A dump of the GPU alone has this number for its ELF machine.
    std::uint16_t core_machine = 0;
    /// If the debugger cannot open such a dump, this follows its path in the message.
    std::string_view why_gpu_core_is_unusable;
    /// These sentences say why the driver may not finish such a dump, and how to get a whole one.
    std::string_view how_to_finish_gpu_core;
    bool host_cores_hold_gpu = false;

    std::vector<std::string_view> source_extensions;
    std::vector<std::string_view> header_extensions;
    /// Editors give the vendor's sources this MIME type, if they know them at all.
    std::string_view source_mime_type;
    /// Whether the GPU code records which sources it was compiled from.
    bool code_names_sources = false;
};

/// All that is known of a GPU vendor before its debugger runs, or without it.
class Vendor {
public:
    virtual ~Vendor() = default;

    virtual const DebuggerFacts& debugger() const = 0;
    virtual const FileFacts& files() const = 0;

    virtual std::optional<std::string> find_debugger(const SearchPlaces& places) const = 0;
    /// Chooses the debugger for a program or dump of this vendor's. Throws Error if none will do.
    virtual FoundDebugger choose_debugger(FileKind target, const SearchPlaces& places) const = 0;
    /// Makes the backend for a running debugger that has the marker command.
    virtual Task<Backend> make_backend(link::Channel& channel) const = 0;
    /// Makes a backend that only reads records, for a log that another tool wrote.
    virtual Backend make_log_backend() const = 0;

    virtual std::vector<CodeUnit> read_code(const std::string& program, const Elf64_Shdr& section) const = 0;
    /// Whether the vendor's compiler wrote this source for its own use, and so has removed it.
    virtual bool is_temporary_source(std::string_view /*path*/) const { return false; }
    /// Gives the format of the vendor's 16-bit float, or pair of them, that has this name.
    virtual std::optional<Float16> float16_format_of(std::string_view /*type*/) const { return std::nullopt; }

    /// Checks the debugger, the driver, the GPUs and the program's kernels. There are no checks if neither the machine
    /// nor the program is the vendor's.
    virtual Checks check_machine(const CheckSubject& subject) const = 0;
    /// Checks that each of the program's own sources has given its kernels debug information.
    virtual Checks check_sources(const std::string& /*program*/, const std::set<std::string>& /*sources*/) const {
        return {};
    }

    /// With these variables, the driver writes a small dump at a fault, and when a pipe is written to. Both names get
    /// the process's id after them. There are none if the driver cannot.
    virtual std::map<std::string, std::string> dump_variables(const SearchPlaces& /*places*/,
                                                              const std::string& /*file*/,
                                                              const std::string& /*pipe*/) const {
        return {};
    }

    /// Each of these is null if the vendor has none.
    virtual const Sanitizer* sanitizer() const { return nullptr; }
    virtual const KernelCache* kernel_cache() const { return nullptr; }
};

/// Asks a running debugger about an MI command. `says_it_has` reads the results.
Task<link::Reply> ask_for_command(link::Channel& channel, std::string_view operation);
bool says_it_has(const mi::Value& results);

}  // namespace gpudap::backend
