// VS Code wants the schema of every key, under each of its names, once for launch and once for attach.
import { readFileSync } from "node:fs";

const readJson = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), "utf8"));

function launchProperties() {
    const properties = {};
    for (const [name, { aliases = [], aliasSchema, ignored, ...schema }] of Object.entries(
        readJson("launch-keys.json"),
    )) {
        properties[name] = ignored
            ? { description: "A key of cppdbg, which has no effect here.", doNotSuggest: true }
            : schema;
        for (const alias of aliases) {
            const same = { ...schema, description: `Another name for ${name}. ${schema.description}` };
            properties[alias] = { ...(aliasSchema ?? same), doNotSuggest: true };
        }
    }
    return properties;
}

/** The package.json that goes into the .vsix. */
export function manifest() {
    const packaged = readJson("../package.json");
    for (const forBuilding of ["scripts", "prettier", "dependencies", "devDependencies"]) delete packaged[forBuilding];
    const properties = launchProperties();
    packaged.contributes.debuggers[0].configurationAttributes = { launch: { properties }, attach: { properties } };
    packaged.contributes.configuration.properties["gpu-dap.defaults"].properties = properties;
    return packaged;
}
