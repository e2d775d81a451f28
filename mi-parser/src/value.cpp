#include "mi/value.hpp"

#include <utility>

namespace gpudap::mi {

Value::Value() = default;

Value::Value(std::string text) : kind_(Kind::text), text_(std::move(text)) {}

const Value* Value::find(std::string_view name) const {
    for (const Field& field : fields_) {
        if (field.name == name) return &field.value;
    }
    return nullptr;
}

const Value& Value::operator[](std::string_view name) const {
    static const Value missing;
    const Value* value = find(name);
    return value != nullptr ? *value : missing;
}

bool Value::operator==(const Value& other) const = default;

}  // namespace gpudap::mi
