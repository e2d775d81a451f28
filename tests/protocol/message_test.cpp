#include "protocol/message.hpp"
#include "json/text.hpp"

#include <nlohmann/json.hpp>

#include "protocol/requests.hpp"
#include "support/catch.hpp"
#include "support/schema.hpp"

namespace gpudap::test {
namespace {

template <typename Arguments>
Arguments decode(const std::string& text) {
    const Json json = Json::parse(text);
    return Arguments::decode(json::Field(&json, "arguments"));
}

}  // namespace

TEST_CASE("messages: an ill-typed argument is named by its path") {
    using protocol::SetBreakpointsArguments;
    using protocol::VariablesArguments;
    CHECK_THROWS_WITH(decode<protocol::ThreadArguments>("null"),
                      "'arguments.threadId' is missing; it must be an integer.");
    CHECK_THROWS_WITH(
        decode<SetBreakpointsArguments>(R"({"source":{"path":"a"},"breakpoints":[{"line":1},{"line":"2"}]})"),
        R"('arguments.breakpoints[1].line' must be an integer, not "2".)");
    CHECK_THROWS_WITH(decode<SetBreakpointsArguments>(R"({"source":[]})"),
                      "'arguments.source' must be an object, not a list.");
    CHECK_THROWS_WITH(decode<VariablesArguments>(R"({"variablesReference":4294967297})"), has("32-bit"));
    CHECK_THROWS_WITH(decode<VariablesArguments>(R"({"variablesReference":1.5})"), has("an integer, not 1.5"));
    CHECK_THROWS_WITH(decode<VariablesArguments>(R"({"variablesReference":1,"start":-1})"), has("'arguments.start'"));
}

TEST_CASE("messages: a broken envelope keeps what can be answered") {
    CHECK_THAT(protocol::parse_request("{").fault, has("not JSON"));
    CHECK_THAT(protocol::parse_request("[]").fault, has("must be an object"));
    CHECK_THAT(protocol::parse_request(std::string(100'000, '[') + std::string(100'000, ']')).fault, has("nested"));
    const protocol::Request request = protocol::parse_request(R"({"seq":4,"type":"request","command":7})");
    CHECK(request.seq == 4);
    CHECK_THAT(request.fault, has("'command' must be a string"));
}

TEST_CASE("messages: bytes that are not UTF-8 still make valid JSON") {
    CHECK(Json::parse(json::serialize("a\xffz")) == "a\xef\xbf\xbdz");
}

TEST_CASE("messages: the tests' schema check tells good from bad") {
    Json event = {{"seq", 1}, {"type", "event"}, {"event", "exited"}, {"body", {{"exitCode", 0}}}};
    const std::string violations = schema_violations(event);
    CHECK(violations.empty());
    event["body"]["exitCode"] = "0";
    CHECK_THAT(schema_violations(event), has("exitCode"));
}

}  // namespace gpudap::test
