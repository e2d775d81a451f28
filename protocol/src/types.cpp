#include "protocol/types.hpp"

#include "encoding.hpp"

namespace gpudap::protocol {

Json encode(const Source& source) {
    Json object = {{"name", source.name}, {"path", source.path}};
    if (source.reference != SourceReference{}) object["sourceReference"] = source.reference;
    put_if_set(object, "origin", source.origin);
    return object;
}

Json encode(const Breakpoint& breakpoint) {
    Json object = {{"verified", breakpoint.verified}};
    if (breakpoint.id != 0) object["id"] = breakpoint.id;
    put_if_set(object, "message", breakpoint.message);
    put_if_set(object, "reason", breakpoint.reason);
    put_if_set(object, "source", breakpoint.source);
    put_if_set(object, "line", breakpoint.line);
    put_if_set(object, "instructionReference", breakpoint.instruction_reference);
    return object;
}

Json encode(const Thread& thread) {
    return {{"id", thread.id}, {"name", thread.name}};
}

Json encode(const StackFrame& frame) {
    Json object = {{"id", frame.id}, {"name", frame.name}, {"line", frame.line}, {"column", frame.column}};
    put_if_set(object, "source", frame.source);
    put_if_set(object, "presentationHint", frame.presentation_hint);
    put_if_set(object, "instructionPointerReference", frame.instruction_reference);
    return object;
}

Json encode(const Scope& scope) {
    Json object = {{"name", scope.name}, {"variablesReference", scope.variables}, {"expensive", scope.expensive}};
    put_if_set(object, "presentationHint", scope.presentation_hint);
    return object;
}

Json encode(const Variable& variable) {
    Json object = {{"name", variable.name}, {"value", variable.value}, {"variablesReference", variable.children}};
    put_if_set(object, "type", variable.type);
    put_if_set(object, "indexedVariables", variable.indexed_children);
    put_if_set(object, "namedVariables", variable.named_children);
    put_if_set(object, "evaluateName", variable.evaluate_name);
    put_if_set(object, "memoryReference", variable.memory_reference);
    return object;
}

}  // namespace gpudap::protocol
