// Files and programs that the tests and the demo work with.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "os/process_tree.hpp"

namespace gpudap::test {

/// A program that was built beside the running one. GPU_DAP_ADAPTERS names another folder for the adapters.
std::string built(const std::string& name);
/// A path under fixtures/, as installed or else in the checkout.
/// GPU_DAP_SOURCE_DIR overrides the checkout that this was built in.
std::string fixture(const std::string& path);
std::string environment_variable(const char* name);
/// This lists python3, and the other interpreters in GPU_DAP_PYTHONS, which has colons between them.
std::vector<std::string> pythons();

std::string read_text(const std::string& path);
void write_text(const std::string& path, const std::string& text);
/// The number of the line that ends in `// MARK name`.
int mark(const std::string& path, const std::string& name);
/// The folder that a recording's program was in, and its source with it.
std::string recorded_folder(const std::string& recording);

class TemporaryFolder : public PrivateFolder {
public:
    /// Writes a shell script there, and gives its path.
    std::string script(const std::string& name, const std::string& body) const;
};

/// Unpacks fixtures/PATH.xz as an executable file, and gives its path.
std::string unpack_fixture(const std::string& packed, const TemporaryFolder& folder);
/// Unpacks fixtures/cores/NAME.cudacore.xz, and gives its path.
std::string unpack_core(const std::string& name, const TemporaryFolder& folder);

struct Outcome {
    /// -1 if a signal ended it.
    int exit_code = 0;
    std::string output;
    std::string errors;
};

/// `arguments[0]` is looked up on PATH.
Outcome run(const std::vector<std::string>& arguments);

inline const std::string nobody;
/// Waits a good while for all of them to end, and names those that do not.
std::string survivors_of(const std::vector<pid_t>& processes);
/// The most memory that it has held at once, or 0 if it has ended.
double peak_megabytes(pid_t process);

}  // namespace gpudap::test
