#include "mi/value.hpp"

#include <algorithm>
#include <utility>

#include "value_store.hpp"

namespace gpudap::mi {
namespace {

ValueStore::Draft copy_fields(ValueStore& store, Value::Kind kind, std::span<const Field> fields) {
    std::vector<ValueStore::Draft> drafts;
    for (const auto& [name, value] : fields) {
        drafts.push_back(value.kind() == Value::Kind::text ? ValueStore::draft_of(store.keep(value.view()))
                                                           : copy_fields(store, value.kind(), value.fields()));
        drafts.back().name = store.keep(name);
    }
    return store.keep(kind, drafts);
}

}  // namespace

Value::Value(std::string_view text) {
    auto store = std::make_unique<ValueStore>(text.size());
    const ValueStore::Draft root = ValueStore::draft_of(store->keep(text));
    *this = ValueStore::finish(std::move(store), root);
}

Value::Value(Kind kind, const std::vector<Field>& fields) {
    auto store = std::make_unique<ValueStore>(0);
    const ValueStore::Draft root = copy_fields(*store, kind, fields);
    *this = ValueStore::finish(std::move(store), root);
}

Value::Value(const Value& other) : Value(other.store_, other.kind_, other.data_, other.size_) {
    if (store_ != nullptr) store_->add_user();
}

Value::~Value() {
    if (store_ != nullptr) store_->remove_user();
}

void Value::swap(Value& other) noexcept {
    std::swap(store_, other.store_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(kind_, other.kind_);
}

const Value* Value::find(std::string_view name) const {
    for (const Field& field : fields()) {
        if (field.name == name) return &field.value;
    }
    return nullptr;
}

const Value& Value::operator[](std::string_view name) const {
    static const Value missing;
    const Value* value = find(name);
    return value != nullptr ? *value : missing;
}

bool Value::operator==(const Value& other) const {
    return kind_ == other.kind_ && view() == other.view() && std::ranges::equal(fields(), other.fields());
}

}  // namespace gpudap::mi
