#include "fuzz/targets.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/replay/log_summary.hpp"
#include "dap/adapter.hpp"
#include "dap/routes.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "expr/effects.hpp"
#include "expr/evaluate.hpp"
#include "expr/forms.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "gpu/commands/command.hpp"
#include "gpu/search/solver.hpp"
#include "gpu/threads/geometry.hpp"
#include "json/text.hpp"
#include "mi/parser.hpp"
#include "protocol/framing.hpp"
#include "protocol/message.hpp"
#include "recording/recording.hpp"

namespace gpudap::test {
namespace {

void expect(bool holds, const char* rule) {
    if (!holds) throw std::logic_error(std::string("This does not hold: ") + rule);
}

void read_into_model(const mi::Value& results) {
    mi::read_stop(results);
    mi::read_threads(results);
    mi::read_breakpoints(results);
    mi::read_source_files(results);
}

/// The last is empty if the stream was refused.
std::vector<std::optional<std::string>> bodies_of(std::string_view stream, std::size_t piece) {
    protocol::FrameReader reader;
    std::vector<std::optional<std::string>> bodies;
    try {
        for (std::size_t at = 0; at < stream.size(); at += piece) {
            reader.feed(stream.substr(at, piece));
            while (std::optional<std::string> body = reader.next()) bodies.push_back(std::move(body));
        }
    } catch (const protocol::FramingError&) {
        bodies.emplace_back();
    }
    return bodies;
}

/// The handler is made, and never run.
void decode_request(std::string_view body) {
    const protocol::Request request = protocol::parse_request(body);
    const std::string refusal = json::serialize(protocol::error_response(request, {1001, request.fault}));
    expect(json::Json::accept(refusal), "a reply is JSON");
    const dap::Route* const route = request.fault.empty() ? dap::find_route(request.command) : nullptr;
    if (route == nullptr) return;
    EventLoop loop;
    dap::Adapter adapter(loop, {}, {});
    try {
        const Task<json::Json> unstarted = route->prepare(adapter, request.arguments());
    } catch (const json::InvalidField& error) {
        expect(*error.what() != '\0', "a refusal has a reason");
    } catch (const Error& error) {
        expect(error.id() != ErrorId::internal, "no input is an internal error");
    }
}

}  // namespace

void fuzz_mi_parser(std::string_view input) {
    std::size_t end = 0;
    const std::string quoted = mi::quote(input);
    expect(mi::unquote(quoted, end) == input && end == quoted.size(), "quoting loses nothing");
    expect(quoted.find_first_of("\r\n") == std::string::npos, "quoted text is one line");

    mi::LineSplitter lines;
    lines.feed(input);
    lines.finish();
    while (const std::optional<std::string_view> line = lines.next()) {
        const mi::Record record = mi::parse_line(*line);
        if (const auto* const result = std::get_if<mi::ResultRecord>(&record)) read_into_model(result->results);
        if (const auto* const async = std::get_if<mi::AsyncRecord>(&record)) read_into_model(async->results);
        if (const auto* const error = std::get_if<mi::ParseError>(&record))
            expect(error->column <= line->size() + 1, "a fault lies within its line");
        if (const std::optional<mi::AsyncRecord> stop = mi::parse_cut_stop(*line)) read_into_model(stop->results);
    }
}

void fuzz_framing(std::string_view input) {
    const std::vector<std::optional<std::string>> bodies = bodies_of(input, input.size());
    expect(bodies == bodies_of(input, 1 + (input.size() % 7)), "it does not matter how a stream is split");
    const std::string framed = protocol::frame(input);
    expect(bodies_of(framed, framed.size()).at(0) == input, "framing loses nothing");
    for (const std::optional<std::string>& body : bodies) decode_request(body.value_or(""));
    decode_request(input);
}

void fuzz_log_readers(std::string_view input) {
    try {
        as_utf8(input, "log", ErrorId::bad_recording);
    } catch (const Error&) {
        expect(input.find('\0') < 2, "only a text that starts like UTF-16 is refused");
        return;
    }
    if (const recording::LogFormat* const format = recording::recognise_log(TextLines::of_text(input, "log"))) {
        std::ostringstream story;
        cli::summarise(TextLines::of_text(input, "log"), *format, story);
        expect(!story.str().empty(), "every log has a summary");
        expect(story.str().find_first_of("\x1b\r") == std::string::npos, "a log cannot steer the terminal");
    }
    recording::Recording recording;
    try {
        recording = recording::parse_recording(input, "recording");
    } catch (const Error& error) {
        expect(error.id() == ErrorId::bad_recording, "a damaged recording is called that");
        return;
    }
    std::string rewritten = recording::format_header();
    for (const recording::Entry& entry : recording.entries) rewritten += recording::format_entry(entry);
    expect(recording::parse_recording(rewritten, "rewritten").entries.size() == recording.entries.size(),
           "what was read can be written");
}

void fuzz_gpu_grammar(std::string_view input) {
    gpu::keywords_after(input);
    try {
        const bool is_command = gpu::parse_command(input).has_value();
        expect(!is_command || input.find("gpu") != std::string_view::npos, "only 'gpu' starts a command");
    } catch (const Error& error) {
        expect(error.id() == ErrorId::invalid_request, "a malformed command is called that");
    }
}

void fuzz_solver(std::string_view input) {
    const backend::Kernel kernel{.grid_dim = {3, 2, 1}, .block_dim = {4, 1, 2}, .warp_size = 32};
    const gpu::Solver solver(input, kernel);
    const std::optional<std::vector<backend::Dim3>> blocks = solver.blocks(100);
    const std::uint64_t block_size = gpu::volume(kernel.block_dim);
    for (std::uint64_t flat = 0; flat < gpu::volume(kernel.grid_dim) * block_size; ++flat) {
        const backend::Dim3 block = gpu::unflatten(flat / block_size, kernel.grid_dim);
        if (solver.in_thread(block, gpu::unflatten(flat % block_size, kernel.block_dim)) != gpu::Truth::yes) continue;
        expect(solver.may_hold_in(block), "no block with a match is ruled out");
        expect(!blocks || std::ranges::count(*blocks, block) == 1, "each block with a match is listed");
    }
    const backend::Kernel largest{.grid_dim = {2147483647, 65535, 65535}, .block_dim = {1024, 1, 1}, .warp_size = 32};
    gpu::Solver(input, largest).may_hold_in({2147483646, 65534, 65534});
}

void fuzz_expression(std::string_view input) {
    const expr::Tree tree = expr::parse(input);
    std::vector<expr::Replacement> same_names;
    for (const expr::Span name : expr::free_names(tree)) same_names.push_back({name, std::string(tree.text(name))});
    expect(expr::substitute(input, same_names) == input, "names come in order, and do not overlap");
    const expr::Effects effects = expr::effects_of(tree);
    expect(!expr::first_write_to_program(tree) || effects == expr::Effects::assigns_or_calls, "a write is an effect");
    expect(effects != expr::Effects::assigns_or_calls || expr::expand_count_suffix(input) == input || !tree.root,
           "text with effects is never taken for a count");
    const debugger::Computable computable = debugger::assume_computable(input);
    expect(computable.effects <= effects, "spelling out the maths adds no effect");
    expect(!debugger::acts_beyond_containers(input) || debugger::acts_on_program(input), "a size is no new effect");
    if (!tree.root) {
        expect(tree.error.offset <= input.size() && !tree.error.message.empty(), "an error has a place and a reason");
        expect(effects != expr::Effects::none, "text that does not parse may have effects");
        return;
    }
    expect(tree.root->height <= expr::max_depth, "a tree is shallow");
    expr::for_each_node(*tree.root, [](const expr::Node& node) {
        std::size_t reached = node.span.begin;
        for (const expr::Node& operand : node.operands) {
            expect(operand.span.begin >= reached && operand.span.end <= node.span.end, "operands lie in their node");
            reached = operand.span.end;
        }
    });
    const expr::Lookup lookup = [](const std::string&) { return expr::Value{expr::Type::signed_int, 7}; };
    if (const std::optional<expr::Value> value = expr::evaluate(tree, *tree.root, lookup))
        expect(expr::is_floating(value->type) || expr::can_hold(value->type, value->integer), "a value fits its type");
}

}  // namespace gpudap::test
