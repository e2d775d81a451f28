#include "gpu/buffers/condition_operands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "base/words.hpp"
#include "debugger/values/corrections/inherited_members.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/forms.hpp"
#include "gpu/buffers/maths_on_values.hpp"
#include "gpu/views/pattern.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::uint64_t page_bytes = std::uint64_t{256} << 10;
constexpr std::size_t most_pages_kept = 256;

Task<std::string> through_bases(debugger::Debugger& debugger, debugger::Context context, std::string field) {
    const link::Reply trial =
        co_await debugger.selection().read(context, mi::commands::evaluate("sizeof(" + field + ")"));
    const std::optional<std::string> inherited =
        co_await debugger::reach_into_bases(debugger.selection(), context, field, trial.record.error_message());
    co_return inherited.value_or(field);
}

/// A bit-field has the address and the type of the word that holds it.
Task<bool> ends_in_bit_field(debugger::Debugger& debugger, debugger::Context context, std::string field) {
    const std::size_t dot = field.rfind('.');
    if (dot == std::string::npos || field.ends_with(']')) co_return false;
    const std::string members = co_await describe_type(debugger, context, field.substr(0, dot));
    co_return contains(members, " " + field.substr(dot + 1) + " : ");
}

}  // namespace

Task<expr::Value> read_constant(debugger::Debugger& debugger, debugger::Context context, std::string expression) {
    const backend::Storage& storage = debugger.backend().storage();
    debugger::Variable variable = co_await debugger.values().evaluate(context, expression);
    std::string type(debugger::bare_type(storage.without_spaces(variable.type)));
    const bool is_float16 = debugger::is_half(type) || debugger::is_bfloat(type);
    if (!is_float16 && !variable.children && !variable.memory && !variable.value.starts_with('<')) {
        // Arithmetic turns an enumerator, a character and a typedef into a plain number.
        variable = co_await debugger.values().evaluate(context, expr::as_operand(expression) + " * 1");
        type = debugger::bare_type(storage.without_spaces(variable.type));
    }
    const std::string text(debugger::referent_of(variable.value));
    const std::optional<long double> number = number_in(text);
    if (number && is_float16) {
        const auto round = debugger::is_half(type) ? rounded_to_half : rounded_to_bfloat;
        co_return expr::Value{.type = expr::Type::single_float, .real = round(static_cast<double>(*number))};
    }
    std::optional<expr::Type> known = expr::type_named(type);
    if (!known && number && !variable.memory && !variable.children) {
        const debugger::Computable computable = co_await debugger.values().for_many_threads(context, expression);
        const std::string description = co_await describe_type(debugger, context, computable.text);
        known = expr::type_named(type_in(description, storage));
    }
    if (!known || !number || contains(text, "(unreliable")) {
        throw Error(ErrorId::invalid_request,
                    fmt::format("The condition needs a number where it has '{}', which is {}.", expression,
                                debugger::summarise(text)));
    }
    if (!expr::is_floating(*known)) co_return expr::Value{*known, static_cast<expr::Wide>(*number)};
    const bool is_single = known == expr::Type::single_float;
    co_return expr::Value{.type = *known,
                          .real = is_single ? static_cast<float>(*number) : static_cast<double>(*number)};
}

Task<Field> find_field(debugger::Debugger& debugger, debugger::Context context, Elements elements, std::string parts,
                       std::string name) {
    std::uint64_t offset = 0;
    std::uint64_t size = elements.element_size;
    std::string type = elements.type;
    if (!parts.empty()) {
        const std::string field = co_await through_bases(debugger, context, elements.first + parts);
        std::vector<mi::Command> questions{mi::commands::evaluate("&" + elements.first),
                                           mi::commands::evaluate("&" + field),
                                           mi::commands::evaluate("sizeof(" + field + ")")};
        const std::vector<link::Reply> replies = co_await debugger.selection().read(context, std::move(questions));
        offset = debugger::address_in(replies[1].require()["value"].text()).value_or(0) -
                 debugger::address_in(replies[0].require()["value"].text()).value_or(0);
        size = debugger::numbers_in(replies[2].require()["value"].text()).at(0);
        const bool is_bit_field = co_await ends_in_bit_field(debugger, context, field);
        if (is_bit_field || offset >= elements.element_size || offset + size > elements.element_size) {
            throw Error(ErrorId::unsupported,
                        fmt::format("'gpu find' cannot read '{}', which {}.", name,
                                    is_bit_field ? "is a bit-field" : "lies outside the element"));
        }
        const std::string description = co_await describe_type(debugger, context, field);
        type = type_in(description, debugger.backend().storage());
    }
    const std::optional<ElementType> number = ElementType::of(type, size);
    if (!number || number->components != 1) {
        throw Error(
            ErrorId::invalid_request,
            fmt::format("'{}' is of type {}, which is not one number. Name a member of it, or cast the pointer.", name,
                        type));
    }
    co_return Field{offset, *number};
}

PagedBuffer::PagedBuffer(Elements elements, debugger::Memory::Route route)
    : elements_(std::move(elements)),
      route_(route),
      per_page_(std::max<std::uint64_t>(page_bytes / elements_.element_size, 1)),
      count_(elements_.shape.empty() ? std::numeric_limits<std::int64_t>::max() / elements_.element_size
                                     : count_in(elements_.shape)) {}

std::string_view PagedBuffer::element_at(expr::Wide index) {
    if (index < 0 || index >= expr::Wide{count_}) return {};
    const auto number = static_cast<std::uint64_t>(index);
    const auto page = pages_.find(number / per_page_);
    if (page == pages_.end()) {
        wanted_page_ = number / per_page_;
        return {};
    }
    const std::uint64_t start = (number % per_page_) * elements_.element_size;
    if (start + elements_.element_size > page->second.size()) return {};
    return std::string_view(page->second).substr(start, elements_.element_size);
}

Task<> PagedBuffer::read_wanted_page(debugger::Memory& memory) {
    const std::uint64_t page = std::exchange(wanted_page_, std::nullopt).value_or(0);
    const std::uint64_t first = page * per_page_;
    const std::uint64_t size = std::min(per_page_, count_ - first) * elements_.element_size;
    if (pages_.size() == most_pages_kept) pages_.clear();
    // The progress that the user sees is that of the buffer which is searched.
    Work unreported;
    std::string bytes =
        co_await memory.read_bulk(route_, elements_.place.address + (first * elements_.element_size), size, unreported);
    pages_[page] = std::move(bytes);
}

}  // namespace gpudap::gpu
