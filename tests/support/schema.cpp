#include "support/schema.hpp"

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include <cctype>
#include <map>
#include <stdexcept>

#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {
namespace {

using valijson::adapters::NlohmannJsonAdapter;

std::string definition_for(const Json& message) {
    const std::string type = message.at("type");
    if (type == "response" && message.at("success") == false) return "ErrorResponse";
    if (message.value("command", "").starts_with("gpu/")) return type == "request" ? "Request" : "Response";
    std::string name = message.at(type == "event" ? "event" : "command").get<std::string>() + type;
    for (const std::size_t initial : {std::size_t{0}, name.size() - type.size()}) {
        name[initial] = static_cast<char>(std::toupper(name[initial]));
    }
    return name;
}

const valijson::Schema& schema_named(const std::string& name) {
    static Json document = Json::parse(read_text(need_outside_data("debugAdapterProtocol.json")));
    static std::map<std::string, valijson::Schema> schemas;
    const auto [entry, is_new] = schemas.try_emplace(name);
    if (is_new) {
        document["allOf"] = Json::array({{{"$ref", "#/definitions/" + name}}});
        valijson::SchemaParser(valijson::SchemaParser::kDraft4)
            .populateSchema(NlohmannJsonAdapter(document), entry->second);
    }
    return entry->second;
}

void require_valid(const Json& message) {
    const std::string violations = schema_violations(message);
    if (!violations.empty()) throw std::runtime_error(message.dump() + " breaks the DAP schema:" + violations);
}

[[maybe_unused]] const bool inspector_installed = [] {
    if (!environment_variable("GPU_DAP_OUTSIDE_DATA").empty()) DapClient::inspector = require_valid;
    return true;
}();

}  // namespace

std::string schema_violations(const Json& message) {
    Json checked = message;
    // The schema counts from 1, but Helix counts from 0, and a request that cannot be read has no number at all.
    if (checked.value("request_seq", 1) == 0) checked["request_seq"] = 1;
    valijson::ValidationResults results;
    valijson::Validator().validate(schema_named(definition_for(checked)), NlohmannJsonAdapter(checked), &results);
    std::string text;
    for (valijson::ValidationResults::Error error; results.popError(error);) text += "\n" + error.description;
    return text;
}

}  // namespace gpudap::test
