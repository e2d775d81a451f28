#include "protocol/requests/sources.hpp"

#include "../encoding.hpp"

namespace gpudap::protocol {

SourceArguments SourceArguments::decode(const Field& arguments) {
    const Field source = arguments["source"];
    return {.reference = SourceReference{source["sourceReference"].count_or(arguments["sourceReference"].count_or(0))},
            .path = source["path"].string_or("")};
}

ModulesArguments ModulesArguments::decode(const Field& arguments) {
    return {arguments["startModule"].count_or(0), arguments["moduleCount"].count_or(0)};
}

Json encode(const SourceResponse& response) {
    return {{"content", response.content}};
}

Json encode(const LoadedSourcesResponse& response) {
    return {{"sources", encode_all(response.sources)}};
}

Json encode(const Module& module) {
    Json object = {
        {"id", module.path}, {"name", module.path.substr(module.path.rfind('/') + 1)}, {"path", module.path}};
    put_if_set(object, "addressRange", module.address_range);
    return object;
}

Json encode(const ModulesResponse& response) {
    return {{"modules", encode_all(response.modules)}, {"totalModules", response.total}};
}

}  // namespace gpudap::protocol
