#include "mi/variable.hpp"

namespace gpudap::mi {

bool Varobj::is_access_group() const {
    return type.empty() && (expression == "public" || expression == "protected" || expression == "private");
}

std::vector<Variable> read_variables(const Value& results) {
    return read_each(results["variables"], [](const Value& tuple) {
        Variable variable{.name = tuple["name"].text(), .type = tuple["type"].text(), .is_argument = tuple.has("arg")};
        if (const Value* value = tuple.find("value")) variable.value = value->text();
        return variable;
    });
}

Varobj read_varobj(const Value& tuple) {
    return {.name = tuple["name"].text(),
            .expression = tuple["exp"].text(),
            .type = tuple["type"].text(),
            .value = tuple["value"].text(),
            .child_count = tuple["numchild"].number<std::size_t>().value_or(0),
            .dynamic = tuple["dynamic"].text() == "1",
            .has_more = tuple["has_more"].text() == "1",
            .display_hint = tuple["displayhint"].text()};
}

std::vector<Varobj> read_children(const Value& results) {
    return read_each(results["children"], read_varobj);
}

std::vector<Variable> read_global_variables(const Value& results) {
    std::vector<Variable> variables;
    for (const Field& file : results["symbols"]["debug"].fields()) {
        for (const Field& symbol : file.value["symbols"].fields())
            variables.push_back({symbol.value["name"].text(), symbol.value["type"].text()});
    }
    return variables;
}

}  // namespace gpudap::mi
