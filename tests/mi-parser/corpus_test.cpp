// The parser against real transcripts, and against the parses that other projects' authors expect.

#include <filesystem>
#include <sstream>

#include "mi/parser.hpp"
#include "support/catch.hpp"
#include "support/dap_client.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {
namespace {

std::vector<std::string> lines_of(const std::string& path) {
    std::istringstream text(read_text(path));
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
}

/// Both projects make a tuple an object and a repeated key a list.
Json to_json(const mi::Value& value) {
    if (value.kind() == mi::Value::Kind::text) return value.text();
    Json json = value.kind() == mi::Value::Kind::list ? Json::array() : Json::object();
    std::map<std::string, Json> by_name;
    for (const mi::Field& field : value.fields()) {
        const Json item = to_json(field.value);
        if (json.is_array()) {
            json.push_back(field.name.empty() ? item : Json{{std::string(field.name), item}});
        } else {
            by_name[std::string(field.name)].push_back(item);
        }
    }
    for (const auto& [name, items] : by_name) json[name] = items.size() == 1 ? items[0] : items;
    return json;
}

struct Parse {
    std::string type = "output";
    Json name;
    Json payload;
    Json token;
};

Parse parse_for_comparison(const std::string& line) {
    const mi::Record record = mi::parse_line(line);
    const auto named = [](const std::string& type, const auto& any) {
        return Parse{type, any.name, any.results.fields().empty() ? Json() : to_json(any.results),
                     any.token ? Json(*any.token) : Json()};
    };
    const std::map<char, std::string> types{{'*', "exec"},    {'+', "status"}, {'=', "notify"},
                                            {'~', "console"}, {'@', "target"}, {'&', "log"}};
    if (const auto* result = std::get_if<mi::ResultRecord>(&record)) return named("result", *result);
    if (const auto* async = std::get_if<mi::AsyncRecord>(&record))
        return named(types.at(static_cast<char>(async->kind)), *async);
    if (const auto* stream = std::get_if<mi::StreamRecord>(&record))
        return {types.at(static_cast<char>(stream->kind)), {}, stream->text};
    return {.payload = std::get<mi::TextLine>(record).text};
}

}  // namespace

TEST_CASE("corpus: every line of the cuda-gdb transcripts parses, but for those that the program cut in two") {
    std::size_t records = 0;
    for (const auto& file : std::filesystem::directory_iterator(fixture("transcripts"))) {
        for (const std::string& entry : lines_of(file.path())) {
            const std::size_t direction = entry.find(' ') + 1;
            if (entry.compare(direction, 2, "< ") != 0) continue;
            const std::string line = entry.substr(direction + 2);
            const mi::Record record = mi::parse_line(line);
            INFO(file.path() << ": " << line);
            const bool ends_in_program_text =
                line.ends_with("(cudaSuccess)") || line.find("launch: cuda") != std::string::npos;
            const bool starts_as_mi =
                !line.empty() && line.find_first_of("~=*^") <= line.find_first_not_of("0123456789");
            if (std::holds_alternative<mi::ParseError>(record)) {
                CHECK(ends_in_program_text);
            } else if (std::holds_alternative<mi::TextLine>(record)) {
                CHECK_FALSE(starts_as_mi);
            } else {
                ++records;
            }
        }
    }
    CHECK(records > 3000);
}

TEST_CASE("corpus: pygdbmi's expected parses") {
    const std::vector<std::string> cases = lines_of(need_outside_data("pygdbmi/parser_cases.jsonl"));
    CHECK(cases.size() == 23);
    for (const std::string& line : cases) {
        INFO(line);
        Json example = Json::parse(line);
        const Parse parse = parse_for_comparison(example["input"]);
        Json& expected = example["expected"];
        CHECK((parse.type == "exec" ? "notify" : parse.type) == expected.value("type", ""));
        CHECK(parse.name == expected["message"]);
        CHECK(parse.payload == expected["payload"]);
        CHECK(parse.token == expected["token"]);
    }
}

TEST_CASE("corpus: cyrus-and/gdb's expected parses") {
    const std::vector<std::string> cases = lines_of(need_outside_data("cyrus-and-gdb/parser_cases.jsonl"));
    CHECK(cases.size() == 30);
    for (const std::string& line : cases) {
        INFO(line);
        Json example = Json::parse(line);
        const Parse parse = parse_for_comparison(example["input"]);
        Json& expected = example["expected"];
        CHECK(parse.type == expected.value("type", "result"));
        CHECK(parse.name == expected["class"]);
        CHECK(parse.payload == expected["payload"]);
        CHECK(parse.token ==
              (expected.contains("sequence") ? Json(std::stoi(expected.value("sequence", ""))) : Json()));
    }
}

TEST_CASE("corpus: other projects' sample lines parse") {
    for (const char* name :
         {"pygdbmi/response_samples.txt", "hgdbmi/records.mi", "code-debug/records.mi", "gridlock-gfx1101.mi.txt"}) {
        const std::vector<std::string> lines = lines_of(need_outside_data(name));
        CHECK(lines.size() > 10);
        for (const std::string& line : lines) {
            INFO(name << ": " << line);
            CHECK_FALSE(std::holds_alternative<mi::ParseError>(mi::parse_line(line)));
        }
    }
}

}  // namespace gpudap::test
