#include "debugger/values/corrections/host_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/labelled_text.hpp"
#include "base/error.hpp"
#include "debugger/values/maths_calls.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"
#include "mi/text.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {
namespace {

/// The debugger makes up addresses above this for the built-in variables.
constexpr std::uint64_t highest_host_address = std::uint64_t{1} << 63;

/// A function that is called is no value, and the maths library's names are the adapter's to compute.
std::vector<std::string> names_of_values(std::string_view expression) {
    const expr::Tree tree = expr::parse(expression);
    std::vector<expr::Span> spans = expr::free_names(tree);
    if (tree.root) {
        expr::for_each_node(*tree.root, [&spans](const expr::Node& node) {
            if (node.kind == expr::Node::Kind::call) std::erase(spans, node.operands[0].span);
        });
    }
    std::vector<std::string> names;
    for (const expr::Span span : spans) {
        std::string name(span.in(expression));
        if (std::ranges::count(names, name) == 0 && assume_computable(name).text == name)
            names.push_back(std::move(name));
    }
    return names;
}

/// The text is what `info address` says of a name.
std::optional<std::uint64_t> fixed_address_in(std::string_view place) {
    for (const std::string_view label : {"static storage at address ", "a function at address ", "\" is at "}) {
        const std::string_view rest = backend::text_between(place, label, ".");
        if (!rest.empty()) return mi::to_number<std::uint64_t>(rest.substr(0, rest.find_first_of(" ,")), 16);
    }
    return std::nullopt;
}

bool is_constant_type(std::string_view type) {
    const std::size_t star = type.rfind('*');
    if (star == std::string_view::npos || type.find('>', star) != std::string_view::npos)
        return type.starts_with("const ");
    return type.find("const", star) != std::string_view::npos;
}

}  // namespace

HostNames::Inquiry HostNames::inquire(const Context& context, std::string_view expression) const {
    if (context.gpu_thread() == nullptr || !storage_.names_every_space()) return {};
    Inquiry inquiry{names_of_values(expression), {}};
    std::erase_if(inquiry.names, [this](const std::string& name) { return built_ins_.contains(name); });
    if (!inquiry.names.empty()) inquiry.questions.push_back(mi::commands::list_variables(mi::commands::Values::none));
    return inquiry;
}

Task<> HostNames::judge(Context context, std::vector<std::string> names, std::span<const link::Reply> answers) {
    if (names.empty() || answers.front().failed()) co_return;
    // No local may be asked about, since describing where one lives can crash the debugger.
    for (const mi::Variable& local : mi::read_variables(answers.front().record.results)) std::erase(names, local.name);
    if (names.empty()) co_return;
    std::vector<std::string> questions;
    for (const std::string& name : names) {
        questions.push_back("info address " + name);
        questions.push_back("whatis " + name);
    }
    const std::vector<link::Reply> replies = co_await selection_.read_console(context.without_calls(), questions);
    for (std::size_t index = 0; index < names.size(); ++index) {
        const link::Reply& place = replies[2 * index];
        const link::Reply& type = replies[(2 * index) + 1];
        if (place.failed() || type.failed()) continue;
        if (fixed_address_in(place.console) >= highest_host_address) built_ins_.insert(names[index]);
        const bool hosts =
            co_await is_hosts(context, place.console, std::string(backend::text_between(type.console, "= ", "\n")));
        if (!hosts) continue;
        throw Error(ErrorId::debugger_refused,
                    fmt::format("{}'{}' here, and the one that the debugger finds is the host's. To see that one, "
                                "select a host thread.",
                                kernel_lacks_name, names[index]));
    }
}

Task<> HostNames::require_none(Context context, std::string expression) {
    Inquiry inquiry = inquire(context, expression);
    if (inquiry.names.empty()) co_return;
    const std::vector<link::Reply> answers =
        co_await selection_.read_with_console(context.without_calls(), std::move(inquiry.questions));
    co_await judge(context, std::move(inquiry.names), answers);
}

Task<std::string> HostNames::refusal_of(Context context, std::string expression) {
    try {
        co_await require_none(context, std::move(expression));
    } catch (const Error& error) {
        if (error.id() != ErrorId::debugger_refused) throw;
        co_return error.what();
    }
    co_return "";
}

Task<bool> HostNames::is_hosts(Context context, std::string place, std::string type) {
    if (storage_.without_spaces(type) != type) co_return false;
    if (place.find("thread-local") != std::string::npos) co_return true;
    const std::optional<std::uint64_t> address = fixed_address_in(place);
    const bool is_enumerator = place.find("\" is constant") != std::string::npos;
    if (!is_enumerator && address.value_or(highest_host_address) >= highest_host_address) co_return false;

    if (address) {
        const std::string symbol = co_await symbol_at(context, *address);
        const std::string_view section = backend::text_between(symbol, " in section ", " ");
        if (instructions_.is_code_section(section)) co_return false;
        // The host's symbols do not cover the device's memory, where a variable may have no debug information.
        if (section.empty() && type.starts_with("<data variable")) co_return false;
        if (!is_constant_type(type) || backend::mentions_any(symbol, {" of /lib", " of /usr/lib"})) co_return true;
    }
    // A kernel shares the constants of its source file with the host, unless that file is a script.
    const auto level = static_cast<std::size_t>(context.frame);
    const Stacks::Stack stack = co_await stacks_.stack(context.thread, level + 1);
    const std::optional<mi::SourceLine> source =
        level < stack.frames.size() ? stack.frames[level].source : std::nullopt;
    co_return source && source->file.ends_with(".py");
}

Task<std::string> HostNames::symbol_at(Context context, std::uint64_t address) {
    if (const auto known = symbols_.find(address); known != symbols_.end()) co_return known->second;
    const std::vector<std::string> question{fmt::format("info symbol {:#x}", address)};
    const std::vector<link::Reply> replies = co_await selection_.read_console(context, question);
    co_return symbols_[address] = replies[0].console;
}

}  // namespace gpudap::debugger
