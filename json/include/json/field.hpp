#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpudap::json {

using Json = nlohmann::json;

inline constexpr std::size_t max_typed_bytes = 65536;

/// A message lacks a field or has one of the wrong type. The text names the field.
class InvalidField : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A view of one place in a JSON document that knows its own path, so that every error can name it.
/// A null counts as missing: clients send either. The document must outlive the view.
class Field {
public:
    Field(const Json* value, std::string path);

    bool present() const { return value_ != nullptr; }
    bool is_string() const;
    bool is_array() const;
    bool is_object() const;
    bool is_number() const;
    const std::string& path() const { return path_; }
    /// Null if it is missing.
    Json copy() const;

    /// A member of this object. Every member of a missing object is missing.
    Field operator[](std::string_view key) const;
    /// Both are empty for a missing field.
    std::vector<Field> items() const;
    std::vector<std::string> keys() const;

    std::string string() const;
    /// A string that a user types, such as an expression.
    std::string typed_text() const;
    bool boolean() const;
    std::int32_t integer() const;
    std::int64_t long_integer() const;
    /// An integer that is not negative.
    std::int32_t count() const;

    std::string string_or(std::string fallback) const { return present() ? string() : std::move(fallback); }
    std::string typed_text_or_empty() const { return present() ? typed_text() : std::string(); }
    bool boolean_or(bool fallback) const { return present() ? boolean() : fallback; }
    std::int32_t count_or(std::int32_t fallback) const { return present() ? count() : fallback; }

    /// Throws InvalidField, saying that this field should be `expected` and what it is instead.
    [[noreturn]] void reject(std::string_view expected) const;

private:
    const Json* value_;
    std::string path_;
};

}  // namespace gpudap::json
