#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mi/text.hpp"

namespace gpudap::mi {

struct Field;

/// A string, a tuple or a list. Tuples and lists both keep their fields in order, because gdb repeats names and
/// leaves them out in either.
class Value {
public:
    enum class Kind : std::uint8_t { text, tuple, list };

    /// An empty tuple.
    Value();
    explicit Value(std::string text);
    Value(const char* text, std::size_t size);
    Value(Kind kind, std::vector<Field> fields);

    Kind kind() const { return kind_; }
    /// Empty unless this is a string.
    const std::string& text() const { return text_; }
    const std::vector<Field>& fields() const { return fields_; }

    /// The first field of that name, or null.
    const Value* find(std::string_view name) const;
    bool has(std::string_view name) const { return find(name) != nullptr; }
    /// The first field of that name, or an empty tuple, so that look-ups chain.
    const Value& operator[](std::string_view name) const;

    template <typename Number>
    std::optional<Number> number(int base = 10) const {
        return to_number<Number>(text_, base);
    }
    std::optional<std::uint64_t> address() const { return number<std::uint64_t>(16); }

    bool operator==(const Value& other) const;

private:
    Kind kind_ = Kind::tuple;
    std::string text_;
    std::vector<Field> fields_;
};

struct Field {
    /// Empty for a nameless value.
    std::string name;
    Value value;

    bool operator==(const Field&) const = default;
};

inline Value::Value(const char* text, std::size_t size) : kind_(Kind::text), text_(text, size) {}
inline Value::Value(Kind kind, std::vector<Field> fields) : kind_(kind), fields_(std::move(fields)) {}

/// Reads each field of a list or tuple with `read`.
template <typename Read>
auto read_each(const Value& list, Read read) {
    std::vector<decltype(read(list))> items;
    items.reserve(list.fields().size());
    for (const Field& field : list.fields()) items.push_back(read(field.value));
    return items;
}

}  // namespace gpudap::mi
