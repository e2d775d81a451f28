#include "debugger/code/gpu_modules.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "backend/generated_names.hpp"
#include "backend/probe_messages.hpp"
#include "base/error.hpp"

namespace gpudap::debugger {
namespace {

using backend::number_in;

GpuModules::Function read_function(const mi::Value& answer) {
    GpuModules::Function function{answer["symbol"].text(), number_in(answer, "start"), number_in(answer, "size")};
    const std::vector<std::string> names =
        mi::read_each(answer["names"], [](const mi::Value& name) { return name.text(); });
    const auto name_in = [&names](const mi::Value& row, std::string_view field) {
        return number_in(row, field) < names.size() ? names[number_in(row, field)] : "";
    };
    function.lines = mi::read_each(answer["lines"], [&](const mi::Value& row) {
        return GpuModules::Function::Line{function.start + number_in(row, "offset"),
                                          {name_in(row, "file"), static_cast<int>(number_in(row, "line"))},
                                          name_in(row, "function"),
                                          number_in(row, "call")};
    });
    function.parameters = mi::read_each(answer["parameters"], [](const mi::Value& parameter) {
        return GpuModules::Function::Parameter{number_in(parameter, "address"), number_in(parameter, "size")};
    });
    for (const mi::Field& detour : answer["detours"].fields())
        function.detours[function.start + number_in(detour.value, "offset")] =
            function.start + number_in(detour.value, "exit");
    return function;
}

/// The debugger may have found the frame's own file in another folder.
mi::SourceLine spelled_as_in(const mi::Frame& frame, mi::SourceLine line) {
    const std::filesystem::path path = std::filesystem::path(line.file).lexically_normal();
    const bool is_same = frame.source && std::filesystem::path(frame.source->file).filename() == path.filename();
    line.file = is_same ? frame.source->file : path.string();
    return line;
}

}  // namespace

void GpuModules::on_record(const mi::AsyncRecord& record) {
    if (record.name == "probes-ready") can_ask_ = record.results.has("reads-modules");
}

void GpuModules::forget_addresses() {
    functions_with_variables_.clear();
    optimised_.clear();
}

void GpuModules::forget_all() {
    forget_addresses();
    answers_.clear();
    files_with_variables_.clear();
}

Task<Symbols::CodeSymbol> GpuModules::symbol_at(std::uint64_t address) {
    try {
        std::vector<std::uint64_t> addresses{address};
        std::vector<Symbols::CodeSymbol> symbols;
        if (can_ask_) symbols = co_await symbols_.symbols_at(std::move(addresses));
        if (!symbols.empty()) co_return symbols.front();
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
    }
    co_return Symbols::CodeSymbol();
}

Task<mi::Value> GpuModules::ask(std::string action, Symbols::CodeSymbol symbol, std::string offsets) {
    if (symbol.file.empty()) co_return mi::Value();
    const mi::Command question = backend::probe_command(
        action, {{"file", mi::quote(symbol.file)}, {"section", mi::quote(symbol.section)}, {"offsets", offsets}});
    if (const auto known = answers_.find(question.text()); known != answers_.end()) co_return known->second;
    const link::Reply reply = co_await channel_.send_quietly(question);
    if (!reply.failed()) answers_[question.text()] = reply.record.results;
    co_return reply.record.results;
}

Task<std::shared_ptr<const GpuModules::Function>> GpuModules::optimised_function(mi::Frame frame) {
    const std::uint64_t address = frame.address.value_or(0);
    for (const std::shared_ptr<const Function>& known : optimised_) {
        if (address - known->start < known->size) co_return known;
    }
    if (functions_with_variables_.contains(frame.function)) co_return nullptr;
    const Symbols::CodeSymbol symbol = co_await symbol_at(address);
    mi::Value answer;
    if (!files_with_variables_.contains(symbol.file)) answer = co_await ask("describe", symbol);
    if (answer.has("variables")) files_with_variables_.insert(symbol.file);
    if (files_with_variables_.contains(symbol.file) && !frame.function.empty())
        functions_with_variables_.insert(frame.function);
    if (!answer.has("symbol")) co_return nullptr;
    co_return optimised_.emplace_back(std::make_shared<Function>(read_function(answer)));
}

Task<std::vector<mi::Frame>> GpuModules::frames_at(mi::Frame frame, std::uint64_t address) {
    std::vector<mi::Frame> frames;
    mi::Frame moved = frame;
    moved.address = address;
    const std::shared_ptr<const Function> function = co_await optimised_function(std::move(moved));
    if (!function) co_return frames;
    // Of the lines at one address, the innermost comes last.
    const Function::Line* line = nullptr;
    for (const Function::Line& each : function->lines) {
        if (each.address <= address && (line == nullptr || each.address >= line->address)) line = &each;
    }
    while (line != nullptr && line->source.line > 0 && frames.size() <= function->lines.size()) {
        const bool is_inlined = line->call > 0 && line->call <= function->lines.size();
        mi::Frame& added = frames.emplace_back(frame);
        added.source = spelled_as_in(frame, line->source);
        if (is_inlined) added.function = backend::whole_function_name(line->inlined_function);
        line = is_inlined ? &function->lines[line->call - 1] : nullptr;
    }
    co_return frames;
}

Task<std::vector<mi::Frame>> GpuModules::outside_exit_fence(std::vector<mi::Frame> stack) {
    if (stack.empty()) co_return stack;
    // A caller that the debugger has invented may have no name.
    const bool has_kernel = !stack.back().function.empty();
    const mi::Frame inside = has_kernel ? stack.back() : stack.front();
    const std::shared_ptr<const Function> function = co_await optimised_function(inside);
    if (!function || !function->detours.contains(stack.front().address.value_or(0))) co_return stack;
    stack.resize(1);
    stack[0].function = backend::whole_function_name(function->symbol);
    stack[0].address = function->detours.at(stack[0].address.value_or(0));
    const std::vector<mi::Frame> frames = co_await frames_at(stack[0], stack[0].address.value_or(0));
    if (!frames.empty()) stack[0].source = frames.back().source;
    co_return stack;
}

Task<std::vector<mi::Frame>> GpuModules::with_inlined_calls(std::vector<mi::Frame> stack) {
    if (stack.empty()) co_return stack;
    const std::shared_ptr<const Function> outermost = co_await optimised_function(stack.back());
    if (!outermost) co_return stack;
    std::vector<mi::Frame> all;
    for (const mi::Frame& frame : stack) {
        // A caller's address is that of the instruction after its call.
        const std::uint64_t address = frame.address.value_or(0) - (frame.level > 0 ? 1 : 0);
        std::vector<mi::Frame> frames = co_await frames_at(frame, address);
        if (frames.empty()) frames.push_back(frame);
        all.insert(all.end(), frames.begin(), frames.end());
    }
    co_return all;
}

Task<std::optional<GpuModules::Reference>> GpuModules::reference_in(std::uint64_t instruction,
                                                                    std::optional<std::uint64_t> table_offset) {
    const Symbols::CodeSymbol symbol = co_await symbol_at(instruction);
    std::vector<std::string> offsets;
    if (table_offset) offsets.push_back(backend::spell_number(*table_offset));
    const mi::Value answer = co_await ask("references", symbol, backend::spell_list(offsets));
    const std::uint64_t start = number_in(answer, "start");
    for (const mi::Field& field : answer["symbols"].fields()) {
        const mi::Value& found = field.value;
        if (table_offset ? found.has("offset")
                         : found.has("instruction") && start + number_in(found, "instruction") == instruction)
            co_return Reference{found["name"].text(), number_in(found, "address"),
                                mi::read_each(found["texts"], [](const mi::Value& text) { return text.text(); })};
    }
    co_return std::nullopt;
}

Task<std::map<std::string, int>> GpuModules::declarations_around(std::uint64_t address) {
    const Symbols::CodeSymbol symbol = co_await symbol_at(address);
    const mi::Value answer = co_await ask("declarations", symbol);
    std::map<std::string, int> lines;
    for (const mi::Field& variable : answer["variables"].fields()) {
        const auto line = static_cast<int>(number_in(variable.value, "line"));
        int& first = lines.try_emplace(variable.value["name"].text(), line).first->second;
        first = std::min(first, line);
    }
    co_return lines;
}

}  // namespace gpudap::debugger
