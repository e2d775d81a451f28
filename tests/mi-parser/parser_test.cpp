#include "mi/parser.hpp"

#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

std::vector<mi::Record> parse_in_pieces(const std::string& input, Random& random, std::size_t longest_piece) {
    mi::Parser parser;
    std::vector<mi::Record> records;
    const auto collect = [&] {
        while (std::optional<mi::Record> record = parser.next()) records.push_back(std::move(*record));
    };
    for (std::size_t at = 0; at < input.size();) {
        const std::string piece = input.substr(at, 1 + random.below(longest_piece));
        parser.feed(piece);
        at += piece.size();
        collect();
    }
    parser.finish();
    collect();
    return records;
}

/// A random value, and its MI text.
mi::Value random_value(Random& random, int depth, std::string& text) {
    if (depth == 0 || random.below(3) == 0) {
        mi::Value value(random.text());
        text += mi::quote(value.text());
        return value;
    }
    const bool list = random.below(2) == 0;
    std::vector<mi::Field> fields;
    text += list ? '[' : '{';
    for (std::size_t count = random.below(4); count > 0; --count) {
        if (!fields.empty()) text += ',';
        const std::string_view name = std::vector<std::string_view>{"", "a", "a", "thread-id", "x_1"}[random.below(5)];
        if (!name.empty()) text += std::string(name) + "=";
        fields.push_back({name, random_value(random, depth - 1, text)});
    }
    text += list ? ']' : '}';
    return {list ? mi::Value::Kind::list : mi::Value::Kind::tuple, fields};
}

}  // namespace

TEST_CASE("parser: repeated keys and nameless values are kept in order") {
    const auto record = std::get<mi::ResultRecord>(mi::parse_line(R"(7^done,ids={id="3",id="2"},{n="1"},"bare")"));
    CHECK(record.token == 7U);
    const std::span<const mi::Field> fields = record.results.fields();
    REQUIRE(fields.size() == 3);
    CHECK(fields[0].value.fields()[1].value.text() == "2");
    CHECK(fields[1].value["n"].text() == "1");
    CHECK(fields[2].value.text() == "bare");
}

TEST_CASE("parser: a copy of a part outlives its line and its record") {
    mi::Field copy;
    {
        const std::string line = R"(^done,a_name_of_some_length={b=["plain","esc\"aped"]})";
        copy = std::get<mi::ResultRecord>(mi::parse_line(line)).results.fields()[0];
    }
    CHECK(copy.name == "a_name_of_some_length");
    CHECK(copy.value["b"] ==
          mi::Value(mi::Value::Kind::list, {{"", mi::Value("plain")}, {"", mi::Value("esc\"aped")}}));
}

TEST_CASE("parser: escapes become bytes, whether or not those are UTF-8") {
    CHECK(std::get<mi::StreamRecord>(mi::parse_line(R"(~"\303\263\377\0\1011\e\a\"\\")")).text ==
          std::string("\xc3\xb3\xff\0A1\x1b\a\"\\", 10));
}

TEST_CASE("parser: lines that are not MI are text") {
    for (const char* line : {"", "12", "hello", "*** stack smashing ***", "1+2", "=== x", "~/src", "@ 3", "(gdb) x"}) {
        CHECK(std::get<mi::TextLine>(mi::parse_line(line)).text == line);
    }
    CHECK(std::holds_alternative<mi::Prompt>(mi::parse_line("(gdb) ")));
}

TEST_CASE("parser: a malformed line is an error with its position, and the next line parses") {
    const auto [line, column] = GENERATE(table<std::string, std::size_t>({{R"(^done,a="open)", 9},
                                                                          {R"(^done,a=)", 9},
                                                                          {R"(^done,a{)", 8},
                                                                          {R"(^done,a={b="c"])", 15},
                                                                          {R"(^done,a="b"c")", 12},
                                                                          {R"(^done,)", 7},
                                                                          {R"(*stopped now)", 10},
                                                                          {R"(~"cut\)", 2},
                                                                          {"99999999999999999999^done", 1}}));
    Random random(1);
    const std::vector<mi::Record> records = parse_in_pieces("(gdb)\r\n" + line + "\n5^done", random, 3);
    REQUIRE(records.size() == 3);
    const auto& error = std::get<mi::ParseError>(records[1]);
    CHECK(error.line == 2);
    CHECK(error.column == column);
    CHECK(error.text == line);
    CHECK(std::get<mi::ResultRecord>(records[2]).token == 5U);
}

TEST_CASE("parser: endless nesting is an error, not a crash") {
    CHECK_THAT(std::get<mi::ParseError>(mi::parse_line("^done,a=" + std::string(1'000'000, '['))).message,
               has("nested"));
}

TEST_CASE("parser: any value survives printing and any split of the input") {
    Random random(2);
    for (int round = 0; round < 300; ++round) {
        std::string line = "^done,v=";
        const mi::Value value = random_value(random, 4, line);
        const std::vector<mi::Record> records = parse_in_pieces((line + "\r\n").append(line), random, 9);
        INFO(line);
        REQUIRE(records.size() == 2);
        REQUIRE((records[0] == records[1]));
        REQUIRE((std::get<mi::ResultRecord>(records[0]).results["v"] == value));
    }
}

TEST_CASE("parser: a record cut inside a value never passes for a whole one") {
    Random random(3);
    for (int round = 0; round < 100; ++round) {
        std::string line = "^done,v=";
        random_value(random, 3, line);
        for (std::size_t size = 6; size < line.size(); ++size) {
            INFO(line.substr(0, size));
            REQUIRE(std::holds_alternative<mi::ParseError>(mi::parse_line(line.substr(0, size))));
        }
    }
}

}  // namespace gpudap::test
