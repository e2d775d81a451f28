#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace gpudap::backend::probes {

/// This puts PTX together from parts, which name numbers and earlier parts in braces, as `fmt` does.
class FunctionText {
public:
    void define(std::initializer_list<std::pair<const char*, std::size_t>> numbers);
    void define(const std::string& name, std::string_view part) { define_as_it_is(name, expand(part)); }
    void define_as_it_is(const std::string& name, std::string text) { parts_[name] = std::move(text); }
    std::string expand(std::string_view part) const;

private:
    std::map<std::string, std::string> parts_;
};

}  // namespace gpudap::backend::probes
