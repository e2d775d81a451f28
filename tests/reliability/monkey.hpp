#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/dap_client.hpp"
#include "support/random.hpp"

namespace gpudap::test {

/// Something to debug, and the things in it that requests may name.
struct Habitat {
    Json config;
    std::string source;
    std::vector<int> lines;
    std::vector<std::string> functions;
    std::vector<std::string> expressions;
    std::vector<std::string> conditions;
};

/// Makes up valid requests, with handles that it has seen, however long ago.
class Monkey {
public:
    Monkey(Habitat habitat, unsigned seed) : habitat_(std::move(habitat)), random_(seed) {}

    std::string choose_command();
    Json arguments_for(const std::string& command);
    void learn_from(const Json& message);

private:
    void collect(const Json& value, const std::string& key);
    /// Mostly a recent one.
    Json seen(const std::string& key, const Json& otherwise = 1);
    Json breakpoints(const std::string& key, const Json& places);
    Json gpu_thread();
    std::string expression() { return random_.one_of(habitat_.expressions); }
    int below(int limit) { return static_cast<int>(random_.below(limit)); }

    Habitat habitat_;
    Random random_;
    std::map<std::string, std::vector<Json>> seen_;
    bool has_ended_ = false;
};

}  // namespace gpudap::test
