#include "backend/line_doubt.hpp"

#include <algorithm>
#include <array>

#include "backend/probe_messages.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

/// The order is that of `LineDoubt::Kind`.
constexpr std::array<std::string_view, 5> kind_names{"none", "callers", "one-of-several", "lost-before-use",
                                                     "lost-nearby"};

}  // namespace

std::string spell_doubt(const LineDoubt& doubt) {
    if (doubt.kind == LineDoubt::Kind::none) return spell_tuple({});
    return spell_tuple({{"kind", mi::quote(kind_names.at(static_cast<std::size_t>(doubt.kind)))},
                        {"others", mi::quote(doubt.other_lines)},
                        {"place", spell_number(doubt.place)},
                        {"lacks-assembly", spell_number(doubt.lacks_assembly ? 1 : 0)}});
}

LineDoubt read_doubt(const mi::Value& tuple) {
    const auto* const name = std::ranges::find(kind_names, tuple["kind"].view());
    if (name == kind_names.end()) return {};
    return {static_cast<LineDoubt::Kind>(name - kind_names.begin()), tuple["others"].text(),
            static_cast<std::uint32_t>(number_in(tuple, "place")), number_in(tuple, "lacks-assembly") != 0};
}

}  // namespace gpudap::backend
