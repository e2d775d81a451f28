#include "os/mapped_code.hpp"

#include <fstream>

namespace gpudap::os {

std::vector<std::string> mapped_code(const std::string& process_folder) {
    std::vector<std::string> paths;
    std::ifstream mappings(process_folder + "/maps");
    for (std::string line; std::getline(mappings, line);) {
        const std::size_t path = line.find('/');
        if (path != std::string::npos && line.find(" r-xp ") < path) paths.push_back(line.substr(path));
    }
    return paths;
}

}  // namespace gpudap::os
