#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {

/// This is whoever runs the tests, or in root's place the user `nobody`, who may not be able to reach the build.
class OrdinaryUser {
public:
    OrdinaryUser() {
        if (is_stand_in) REQUIRE(::chown(home_.path().c_str(), nobody_id, nobody_id) == 0);
    }

    /// The result is the path of the user's own copy of that built file.
    std::string copy(const std::string& name, mode_t permissions = 0555) const {
        const std::string path = home_ / std::filesystem::path(name).filename().string();
        std::filesystem::copy_file(built(name), path);
        std::filesystem::permissions(path, std::filesystem::perms{permissions});
        return path;
    }

    /// The result runs this command as the user, in the user's home.
    std::vector<std::string> running(const std::vector<std::string>& command) const {
        std::vector<std::string> line;
        if (is_stand_in) {
            const std::string id = std::to_string(nobody_id);
            line = {need_program("setpriv"), "--reuid=" + id, "--regid=" + id, "--clear-groups", "--pdeathsig=keep"};
        }
        line.insert(line.end(),
                    {"/usr/bin/env", "--chdir=" + home_.path(), "HOME=" + home_.path(), "TMPDIR=" + home_.path()});
        line.insert(line.end(), command.begin(), command.end());
        return line;
    }

    const bool is_stand_in = ::geteuid() == 0;

private:
    static constexpr uid_t nobody_id = 65534;
    TemporaryFolder home_;
};

}  // namespace gpudap::test
