#include "debugger/values/registers.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <sstream>
#include <utility>

#include "mi/commands.hpp"
#include "mi/machine.hpp"

namespace gpudap::debugger {
namespace {

/// Each of the debugger's groups has a heading of ours. A register in none of them is a part of another, as eax is of
/// rax.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> host_headings{{{"general", "General"},
                                                                                      {"vector", "Vector"},
                                                                                      {"sse", "Vector"},
                                                                                      {"float", "Floating point"},
                                                                                      {"system", "System"}}};

}  // namespace

Task<std::map<std::string, std::string>> Registers::host_groups(Context context) {
    const std::vector<std::string> lines{"maintenance print register-groups"};
    const std::vector<link::Reply> replies = co_await selection_.read_console(context, lines);
    replies[0].require();
    std::map<std::string, std::string> headings;
    std::istringstream table(replies[0].console);
    // A row starts with the name, and ends with the groups.
    for (std::string line; std::getline(table, line);) {
        const std::string_view row = mi::trim(line);
        const std::string groups = "," + std::string(row.substr(row.rfind(' ') + 1)) + ",";
        for (const auto& [group, heading] : host_headings) {
            if (groups.find("," + std::string(group) + ",") != std::string::npos)
                headings.try_emplace(std::string(row.substr(0, row.find(' '))), heading);
        }
    }
    co_return headings;
}

Task<std::vector<Registers::Register>> Registers::list(Context context) {
    const link::Reply reply = co_await selection_.read(context, mi::commands::list_register_names());
    const std::vector<std::string> names = mi::read_register_names(reply.require());
    const bool on_gpu = context.gpu_thread() != nullptr;
    std::map<std::string, std::string> headings;
    if (!on_gpu) headings = co_await host_groups(context);

    std::vector<Register> registers;
    std::set<std::string> seen;
    for (std::size_t number = 0; number < names.size(); ++number) {
        const std::string& name = names[number];
        const std::string group = on_gpu ? std::string(instructions_.register_group(name)) : headings[name];
        if (!group.empty() && seen.insert(name).second) registers.push_back({number, name, group});
    }
    co_return registers;
}

Task<std::vector<std::string>> Registers::groups(Context context) {
    const std::vector<Register> registers = co_await list(context.in_decimal());
    std::vector<std::string> headings;
    for (const Register& each : registers) {
        if (std::ranges::count(headings, each.group) == 0) headings.push_back(each.group);
    }
    co_return headings;
}

Task<std::vector<Variable>> Registers::read_lane_parts(Context context, std::vector<Register> registers) {
    std::vector<Variable> variables;
    std::vector<mi::Command> commands;
    for (const Register& each : registers) {
        variables.push_back({.name = each.name, .path = instructions_.register_expression(each.name)});
        commands.push_back(mi::commands::evaluate(variables.back().path));
    }
    context.hex = true;
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(commands));
    for (std::size_t index = 0; index < variables.size(); ++index)
        variables[index].value = replies[index].record.results["value"].text();
    // Only the registers that the kernel uses exist.
    std::erase_if(variables, [](const Variable& variable) { return variable.value.empty(); });
    co_return variables;
}

Task<std::vector<Variable>> Registers::in_group(Context context, std::string group) {
    std::vector<Register> registers = co_await list(context.in_decimal());
    std::erase_if(registers, [&group](const Register& each) { return each.group != group; });
    const auto is_by_lane = [&](const Register& each) {
        return context.gpu_thread() != nullptr && instructions_.register_expression(each.name) != "$" + each.name;
    };
    if (std::ranges::any_of(registers, is_by_lane)) co_return co_await read_lane_parts(context, std::move(registers));
    std::vector<std::size_t> numbers;
    numbers.reserve(registers.size());
    for (const Register& each : registers) numbers.push_back(each.number);

    const bool hex = context.hex || (group != "Vector" && group != "Floating point");
    const link::Reply reply = co_await selection_.read(context, mi::commands::list_register_values(numbers, hex));
    const std::map<std::size_t, std::string> values = mi::read_register_values(reply.require());
    std::vector<Variable> variables;
    for (const Register& each : registers) {
        const auto value = values.find(each.number);
        if (value != values.end())
            variables.push_back({.name = each.name, .value = value->second, .path = "$" + each.name});
    }
    co_return variables;
}

}  // namespace gpudap::debugger
