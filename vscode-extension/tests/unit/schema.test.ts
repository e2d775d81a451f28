// Keeps the schema in step with the adapter's source.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import launchKeys from "../../packaging/launch-keys.json";
import { manifest } from "../../packaging/manifest.mjs";
import { repository } from "../support/needs";

const source = (path) => readFileSync(join(repository, path), "utf8");
const stringsIn = (text) => [...text.matchAll(/"([\w-]+)"/g)].map(([, word]) => word);
const [debuggerType] = manifest().contributes.debuggers;
const { properties } = debuggerType.configurationAttributes.launch;

test("the schema has the adapter's keys under all their names, and no others", () => {
    const [, table] = /known_keys\{\{(.*?)\}\};/s.exec(source("adapter/dap/launch_keys.cpp"));
    const theirs = [...table.matchAll(/\{(.*?)\}/gs)].map(([, row]) => stringsIn(row));
    const ours = Object.entries(launchKeys)
        .filter(([, key]) => !key.ignored)
        .map(([name, key]) => [name, ...(key.aliases ?? [])]);
    expect(ours.toSorted()).toEqual(theirs.toSorted());
    expect(Object.keys(properties)).toEqual(expect.arrayContaining(theirs.flat()));
    expect(debuggerType.configurationAttributes.attach.properties).toEqual(properties);
});

test("the adapter passes over the keys that the schema says have no effect", () => {
    const [body] = /bool needs_no_answer.*?\n\}/s.exec(source("adapter/dap/launch_keys.cpp"));
    expect(stringsIn(body)).toEqual(
        expect.arrayContaining(Object.keys(launchKeys).filter((name) => launchKeys[name].ignored)),
    );
});

test.each([
    ["console", "read_console"],
    ["debugger", "read_debugger"],
    ["onApiError", "read_api_errors"],
    ["gpuSearch", "read_search_mode"],
    ["sanitizer", "read_sanitizer"],
])("%s offers the values that the adapter names", (key, reader) => {
    const [body] = new RegExp(` ${reader}\\(const Field.*?\\n\\}`, "s").exec(source("adapter/dap/launch_config.cpp"));
    const named = new Set(stringsIn(body).filter((word) => !launchKeys[key].aliases?.includes(word)));
    expect(new Set(properties[key].enum)).toEqual(named);
    expect(properties[key].enumDescriptions).toHaveLength(named.size);
});

test("every key is described", () => {
    const undescribed = (keys) =>
        Object.entries(keys ?? {}).flatMap(([name, key]) => [
            ...(key.description ? [] : [name]),
            ...undescribed(key.properties),
        ]);
    expect(undescribed(properties)).toEqual([]);
});

test("snippets use only known keys", () => {
    const used = debuggerType.configurationSnippets.flatMap(({ body }) => Object.keys(body));
    expect(new Set(used.filter((key) => !(key in properties)))).toEqual(new Set(["type", "name", "request"]));
});

test("the lock file names no registry", () => {
    expect(source("vscode-extension/package-lock.json")).not.toContain('"resolved"');
});
