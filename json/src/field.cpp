#include "json/field.hpp"

#include <nlohmann/json.hpp>

#include <limits>

#include "json/text.hpp"

namespace gpudap::json {
namespace {

std::string describe(const Json& value) {
    if (value.is_object()) return "an object";
    if (value.is_array()) return "a list";
    constexpr std::size_t longest_shown = 60;
    const std::string text = serialize(value);
    return text.size() <= longest_shown ? text : "a long string";
}

}  // namespace

Field::Field(const Json* value, std::string path)
    : value_(value != nullptr && !value->is_null() ? value : nullptr), path_(std::move(path)) {}

bool Field::is_string() const {
    return present() && value_->is_string();
}

bool Field::is_array() const {
    return present() && value_->is_array();
}

bool Field::is_object() const {
    return present() && value_->is_object();
}

bool Field::is_number() const {
    return present() && value_->is_number();
}

Json Field::copy() const {
    return present() ? *value_ : Json();
}

Field Field::operator[](std::string_view key) const {
    const std::string name(key);
    std::string path = path_.empty() ? name : path_ + "." + name;
    if (!present()) return {nullptr, std::move(path)};
    if (!is_object()) reject("an object");
    const auto member = value_->find(name);
    return {member != value_->end() ? &*member : nullptr, std::move(path)};
}

std::vector<Field> Field::items() const {
    std::vector<Field> fields;
    if (!present()) return fields;
    if (!is_array()) reject("a list");
    for (const Json& item : *value_) fields.emplace_back(&item, path_ + "[" + std::to_string(fields.size()) + "]");
    return fields;
}

std::vector<std::string> Field::keys() const {
    std::vector<std::string> names;
    if (!present()) return names;
    if (!is_object()) reject("an object");
    for (const auto& member : value_->items()) names.push_back(member.key());
    return names;
}

std::string Field::string() const {
    if (!is_string()) reject("a string");
    return value_->get<std::string>();
}

std::string Field::typed_text() const {
    std::string text = string();
    if (text.size() > max_typed_bytes) reject("at most " + std::to_string(max_typed_bytes) + " bytes long");
    return text;
}

bool Field::boolean() const {
    if (!present() || !value_->is_boolean()) reject("true or false");
    return value_->get<bool>();
}

std::int32_t Field::integer() const {
    if (!present() || !value_->is_number_integer()) reject("an integer");
    using Limits = std::numeric_limits<std::int32_t>;
    const auto number = value_->get<double>();
    if (number < Limits::min() || number > Limits::max()) reject("a 32-bit integer");
    return static_cast<std::int32_t>(number);
}

std::int64_t Field::long_integer() const {
    if (!present() || !value_->is_number_integer()) reject("an integer");
    return value_->get<std::int64_t>();
}

std::int32_t Field::count() const {
    const std::int32_t number = integer();
    if (number < 0) reject("zero or more");
    return number;
}

void Field::reject(std::string_view expected) const {
    const std::string subject = path_.empty() ? "The message" : "'" + path_ + "'";
    if (!present()) throw InvalidField(subject + " is missing; it must be " + std::string(expected) + ".");
    throw InvalidField(subject + " must be " + std::string(expected) + ", not " + describe(*value_) + ".");
}

}  // namespace gpudap::json
