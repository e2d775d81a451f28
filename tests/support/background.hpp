#pragma once

#include <string>
#include <vector>

#include "os/child_process.hpp"

namespace gpudap::test {

/// A program that runs beside the test, with its stderr joined to its stdout. It ends with this object.
class Background {
public:
    /// `arguments[0]` is looked up on PATH.
    explicit Background(const std::vector<std::string>& arguments);

    pid_t pid() const { return process_.pid(); }
    bool has_ended() const { return process_.has_ended(); }
    void type(const std::string& text);
    /// Reads until its output holds `part`, and gives all of it so far. Throws if it never does.
    const std::string& wait_for(const std::string& part);
    /// The rest of the line that follows `part`.
    std::string rest_of_line(const std::string& part);

private:
    void read_more(const std::string& waiting_for);

    os::ChildProcess process_;
    Descriptor input_;
    Descriptor output_;
    std::string text_;
};

}  // namespace gpudap::test
