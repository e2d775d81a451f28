#include "reliability/monkey.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace gpudap::test {
namespace {

const std::vector<std::pair<std::string, int>> weighted_commands{
    {"continue", 30},
    {"next", 25},
    {"stepIn", 10},
    {"stepOut", 5},
    {"pause", 40},
    {"threads", 30},
    {"stackTrace", 100},
    {"scopes", 80},
    {"variables", 120},
    {"evaluate", 100},
    {"setVariable", 15},
    {"setExpression", 15},
    {"completions", 5},
    {"readMemory", 15},
    {"writeMemory", 3},
    {"disassemble", 5},
    {"exceptionInfo", 5},
    {"source", 5},
    {"modules", 3},
    {"loadedSources", 1},
    {"breakpointLocations", 5},
    {"setBreakpoints", 50},
    {"setFunctionBreakpoints", 10},
    {"setInstructionBreakpoints", 8},
    {"dataBreakpointInfo", 8},
    {"setDataBreakpoints", 8},
    {"setExceptionBreakpoints", 5},
    {"cancel", 10},
    {"configurationDone", 2},
    {"launch", 1},
    {"restart", 1},
    {"terminate", 1},
    {"gpu/focus", 20},
    {"gpu/goto", 4},
    {"gpu/next", 8},
    {"gpu/previous", 4},
    {"gpu/pin", 6},
    {"gpu/unpin", 4},
    {"gpu/where", 4},
    {"gpu/kernels", 3},
    {"gpu/warps", 3},
    {"gpu/lanes", 3},
    {"gpu/across", 5},
    {"gpu/why", 2},
    {"gpu/memory", 3},
};

}  // namespace

std::string Monkey::choose_command() {
    if (has_ended_ && below(20) == 0) {
        has_ended_ = false;
        return "restart";
    }
    constexpr int heaviest = 120;
    while (true) {
        const auto& [command, weight] = random_.one_of(weighted_commands);
        if (below(heaviest) < weight) return command;
    }
}

void Monkey::learn_from(const Json& message) {
    has_ended_ = has_ended_ || message.value("event", "") == "terminated";
    collect(message, "");
}

void Monkey::collect(const Json& value, const std::string& key) {
    if (value.is_array()) {
        // So that the innermost frame, and the locals, are the most recent.
        for (auto item = value.rbegin(); item != value.rend(); ++item) collect(*item, key);
    } else if (value.is_object()) {
        for (const auto& [name, member] : value.items())
            collect(member, name == "id" || name == "name" ? std::string(key).append(".").append(name) : name);
    } else if (!value.is_null() && value != 0) {
        seen_[key].push_back(value);
    }
}

Json Monkey::seen(const std::string& key, const Json& otherwise) {
    const std::vector<Json>& all = seen_[key];
    if (all.empty()) return otherwise;
    const std::size_t reach = below(8) == 0 ? all.size() : std::min<std::size_t>(all.size(), 3);
    return all[all.size() - 1 - random_.below(reach)];
}

Json Monkey::breakpoints(const std::string& key, const Json& places) {
    Json list = Json::array();
    for (int left = below(4); left > 0; --left) {
        Json breakpoint = {{key, random_.one_of(places)}};
        if (below(4) == 0) breakpoint["condition"] = random_.one_of(habitat_.conditions);
        if (below(8) == 0) breakpoint["hitCondition"] = random_.one_of(std::array{"2", ">1", "%3"});
        if (below(8) == 0 && key == "line") breakpoint["logMessage"] = "it is {" + expression() + "}";
        list.push_back(breakpoint);
    }
    return {{"breakpoints", list}, {"source", {{"path", habitat_.source}}}};
}

Json Monkey::gpu_thread() {
    return {{"block", {below(5), 0, 0}}, {"thread", {below(70), 0, 0}}};
}

Json Monkey::arguments_for(const std::string& command) {
    if (command == "launch") return habitat_.config;
    if (command == "restart") return nullptr;
    if (command == "setBreakpoints") return breakpoints("line", habitat_.lines);
    if (command == "setFunctionBreakpoints") return breakpoints("name", habitat_.functions);
    if (command == "setDataBreakpoints") return breakpoints("dataId", Json::array({seen("dataId", "none")}));
    const Json code = seen("instructionPointerReference", "0x10");
    if (command == "setInstructionBreakpoints") return breakpoints("instructionReference", Json::array({code}));
    if (command == "disassemble")
        return {{"memoryReference", code}, {"instructionOffset", below(20) - 10}, {"instructionCount", below(30)}};
    if (command == "setExceptionBreakpoints")
        return {{"filters", Json::array({random_.one_of(std::array{"throw", "catch", "gpu-api"})})}};
    if (command == "cancel") return {{"requestId", seen("request_seq").get<int>() + below(8)}};
    if (command == "gpu/focus" || command == "gpu/goto" || command.ends_with("pin")) return gpu_thread();
    if (command == "gpu/next" || command == "gpu/previous")
        return {{"unit", random_.one_of(std::array{"thread", "warp", "block"})}};

    // Each of the rest takes some of these, and ignores the others.
    const std::string text = expression();
    Json arguments = {{"threadId", seen(below(4) == 0 ? "threads.id" : "threadId")},
                      {"frameId", seen("stackFrames.id")},
                      {"variablesReference", seen("variablesReference")},
                      {"name", seen("variables.name", "i")},
                      {"expression", text},
                      {"context", random_.one_of(std::array{"watch", "hover", "repl"})},
                      {"value", std::to_string(below(5))},
                      {"text", text},
                      {"column", 1 + text.size()},
                      {"memoryReference", seen("memoryReference", "0x10")},
                      {"count", below(200)},
                      {"data", "AA=="},
                      {"source", {{"path", habitat_.source}}},
                      {"sourceReference", seen("sourceReference")},
                      {"line", random_.one_of(habitat_.lines)}};
    if (below(6) == 0) arguments["granularity"] = "instruction";
    if (below(6) == 0) arguments["format"] = {{"hex", true}};
    if (below(6) == 0) arguments["start"] = arguments["startFrame"] = below(3);
    return arguments;
}

}  // namespace gpudap::test
