#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mi/text.hpp"

namespace gpudap::mi {

struct Field;
class ValueStore;

/// A string, a tuple or a list. Tuples and lists both keep their fields in order, because gdb repeats names and
/// leaves them out in either. A copy is cheap: it shares the memory of its whole record, and keeps that alive.
class Value {
public:
    enum class Kind : std::uint8_t { text, tuple, list };

    /// Makes an empty tuple.
    Value() = default;
    explicit Value(std::string_view text);
    /// The fields are copied, with their names.
    Value(Kind kind, const std::vector<Field>& fields);

    Value(const Value& other);
    Value(Value&& other) noexcept { swap(other); }
    Value& operator=(Value other) noexcept {
        swap(other);
        return *this;
    }
    ~Value();

    Kind kind() const { return kind_; }
    /// The text is empty unless the value is a string.
    std::string text() const { return std::string(view()); }
    std::string_view view() const {
        return kind_ == Kind::text ? std::string_view(static_cast<const char*>(data_), size_) : std::string_view();
    }
    std::span<const Field> fields() const;

    /// Gives the first field of that name, or null.
    const Value* find(std::string_view name) const;
    bool has(std::string_view name) const { return find(name) != nullptr; }
    /// Gives the first field of that name, or an empty tuple, so that look-ups chain.
    const Value& operator[](std::string_view name) const;

    template <typename Number>
    std::optional<Number> number(int base = 10) const {
        return to_number<Number>(view(), base);
    }
    std::optional<std::uint64_t> address() const { return number<std::uint64_t>(16); }

    bool operator==(const Value& other) const;

private:
    friend class ValueStore;

    Value(ValueStore* store, Kind kind, const void* data, std::uint32_t size)
        : store_(store), data_(data), size_(size), kind_(kind) {}
    void swap(Value& other) noexcept;

    /// Each value counts as a user of the store, except for the values that lie inside the store.
    ValueStore* store_ = nullptr;
    /// This points to a string's characters, or to a container's fields.
    const void* data_ = nullptr;
    std::uint32_t size_ = 0;
    Kind kind_ = Kind::tuple;
};

struct Field {
    /// The name lasts as long as `value`, and is empty if the field has none.
    std::string_view name;
    Value value;

    bool operator==(const Field&) const = default;
};

inline std::span<const Field> Value::fields() const {
    if (kind_ == Kind::text) return {};
    return {static_cast<const Field*>(data_), size_};
}

/// Reads each field of a list or tuple with `read`.
template <typename Read>
auto read_each(const Value& list, Read read) {
    std::vector<decltype(read(list))> items;
    items.reserve(list.fields().size());
    for (const Field& field : list.fields()) items.push_back(read(field.value));
    return items;
}

}  // namespace gpudap::mi
