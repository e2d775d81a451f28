// The `encode` and `decode` functions share these helpers.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <vector>

#include "protocol/types.hpp"

namespace gpudap::protocol {

inline void put_if_set(Json& object, const char* key, const std::string& text) {
    if (!text.empty()) object[key] = text;
}

inline void put_if_set(Json& object, const char* key, std::optional<std::int32_t> number) {
    if (number) object[key] = *number;
}

inline void put_if_set(Json& object, const char* key, const std::optional<Source>& source) {
    if (source) object[key] = encode(*source);
}

inline std::optional<FrameId> frame_in(const Field& arguments) {
    const Field frame = arguments["frameId"];
    return frame.present() ? std::optional(FrameId{frame.integer()}) : std::nullopt;
}

inline std::int64_t offset_in(const Field& arguments, const char* key = "offset") {
    return arguments[key].present() ? arguments[key].long_integer() : 0;
}

template <typename Item>
Json encode_all(const std::vector<Item>& items) {
    Json array = Json::array();
    for (const Item& item : items) array.push_back(encode(item));
    return array;
}

}  // namespace gpudap::protocol
