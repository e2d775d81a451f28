// These requests are about source files and modules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/types.hpp"

namespace gpudap::protocol {

struct SourceArguments {
    SourceReference reference{};
    std::string path;

    static SourceArguments decode(const Field& arguments);
};

struct SourceResponse {
    std::string content;
};

struct LoadedSourcesResponse {
    std::vector<Source> sources;
};

struct ModulesArguments {
    std::int32_t start = 0;
    /// Zero asks for all.
    std::int32_t count = 0;

    static ModulesArguments decode(const Field& arguments);
};

struct Module {
    /// The path serves as the module's id too.
    std::string path;
    std::string address_range;
};

struct ModulesResponse {
    std::vector<Module> modules;
    std::int32_t total = 0;
};

Json encode(const SourceResponse& response);
Json encode(const LoadedSourcesResponse& response);
Json encode(const Module& module);
Json encode(const ModulesResponse& response);

}  // namespace gpudap::protocol
