#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpudap::cli {

struct JunitCase {
    enum class Result : std::uint8_t { passed, failed, error };

    std::string name;
    Result result = Result::passed;
    /// One line, and then all that there is to say.
    std::string message;
    std::string details;
    std::string output;
};

/// Throws Error unless the file can be written, and is missing or an earlier report. To be called before any long work.
void require_junit_path(const std::string& path);
/// Throws Error.
void write_junit(const std::string& path, const std::string& suite, const std::vector<JunitCase>& cases);

}  // namespace gpudap::cli
