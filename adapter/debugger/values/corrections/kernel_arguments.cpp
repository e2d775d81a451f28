#include "debugger/values/corrections/kernel_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "backend/short_names.hpp"
#include "expr/names.hpp"
#include "expr/types.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

constexpr std::string_view argument_prefix = "arg";
constexpr std::size_t deepest_stack = 1024;

bool names_argument(const std::string& name) {
    return name.starts_with(argument_prefix) &&
           mi::to_number<std::size_t>(name.substr(argument_prefix.size())).has_value();
}

std::string words_of_size(std::uint64_t size) {
    if (size % 8 == 0) return fmt::format("unsigned long[{}]", size / 8);
    return size % 4 == 0 ? fmt::format("unsigned int[{}]", size / 4) : fmt::format("unsigned char[{}]", size);
}

}  // namespace

Task<std::vector<KernelArguments::Argument>> KernelArguments::of(AnyThread thread) {
    std::vector<Argument> arguments;
    if (!std::holds_alternative<GpuThread>(thread)) co_return arguments;
    const Stacks::Stack stack = co_await stacks_.stack(thread, deepest_stack);
    if (stack.frames.empty()) co_return arguments;
    const std::shared_ptr<const GpuModules::Function> kernel =
        co_await modules_.optimised_function(stack.frames.back());
    if (!kernel) co_return arguments;
    std::vector<std::string> types = backend::parameter_types(kernel->symbol);
    if (types.size() != kernel->parameters.size()) types.assign(kernel->parameters.size(), "");

    const Context context{thread};
    for (const GpuModules::Function::Parameter& parameter : kernel->parameters) {
        const std::string& type = types[arguments.size()];
        Argument& argument =
            arguments.emplace_back(Argument{fmt::format("{}{}", argument_prefix, arguments.size()), type});
        const auto as = [&](std::string_view read_type) {
            return memory_.device_object(read_type, parameter.address, backend::MemorySpace::parameter);
        };
        if (type.ends_with('*') || (type.empty() && parameter.size == 8)) {
            const link::Reply reply = co_await selection_.read(context, mi::commands::evaluate(as("unsigned long")));
            argument.address = reply.record.results["value"].number<std::uint64_t>();
        }
        std::string pointee = type.substr(0, type.rfind('*'));
        // The debugger takes code with no variables for C, which has no `bool`.
        if (expr::type_named(pointee) == expr::Type::boolean) pointee = "unsigned char";
        argument.is_opaque = !expr::type_named(pointee);
        if (argument.address && !argument.is_opaque) {
            argument.expression = "&" + memory_.device_object(pointee, *argument.address, backend::MemorySpace::global);
        } else if (argument.address || type.ends_with('*')) {
            argument.expression = as("unsigned long");
        } else if (type.empty() && parameter.size == 4) {
            argument.expression = as("unsigned int");
        } else {
            argument.expression =
                (type == "bool" ? "!!" : "") + as(argument.is_opaque ? words_of_size(parameter.size) : pointee);
        }
    }
    co_return arguments;
}

Task<std::vector<KernelArguments::Argument>> KernelArguments::of_frame(Context context) {
    std::vector<Argument> arguments = co_await of(context.thread);
    if (arguments.empty()) co_return arguments;
    const Stacks::Stack stack = co_await stacks_.stack(context.thread, deepest_stack);
    if (stack.frames.back().level != context.frame) arguments.clear();
    co_return arguments;
}

Task<std::string> KernelArguments::type_of(AnyThread thread, std::string name) {
    std::vector<Argument> arguments;
    if (names_argument(name)) arguments = co_await of(thread);
    const auto found = std::ranges::find(arguments, name, &Argument::name);
    co_return found != arguments.end() ? found->type : "";
}

Task<std::string> KernelArguments::spell_out(AnyThread thread, std::string expression) {
    if (std::ranges::none_of(expr::names_in(expression), names_argument)) co_return expression;
    const std::vector<Argument> arguments = co_await of(thread);
    std::map<std::string, std::string> expressions;
    for (const Argument& argument : arguments) expressions[argument.name] = argument.expression;
    co_return expr::with_names_replaced(expression, expressions);
}

}  // namespace gpudap::debugger
