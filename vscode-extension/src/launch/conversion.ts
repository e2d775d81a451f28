// Turns a cppdbg or Nsight configuration into ours, as text, so that its comments and layout carry over.
import {
    applyEdits,
    type Edit,
    findNodeAtLocation,
    getNodeValue,
    type Node,
    type ParseError,
    parseTree,
    printParseErrorCode,
} from "jsonc-parser";
import { differencesOf } from "./differences";
import { asKeys, KEY_NAMES, type Keys, spellingsOf } from "./keys";

const FOREIGN_TYPES = new Set(["cppdbg", "cuda-gdb"]);
const FOREIGN_PICKERS = /^\$\{command:(cuda\.pickProcess|extension\.pickNativeProcess)\}$/;
export const EDITOR_KEYS = [
    "name",
    "type",
    "request",
    "preLaunchTask",
    "postDebugTask",
    "presentation",
    "debugServer",
    "linux",
    "osx",
    "windows",
    "internalConsoleOptions",
    "serverReadyAction",
    "suppressMultipleSessionWarning",
];
const KNOWN_KEYS = new Set([...EDITOR_KEYS, ...KEY_NAMES.flatMap(spellingsOf)]);

export interface Conversion {
    name: string;
    type: string;
    newName: string;
    /** Each says what the copy will do differently. */
    warnings: string[];
    /** Puts the copy after the original, under its warnings as comments, and removes nothing. */
    insertion: Edit;
}

function textOf(configuration: Node, key: string): string {
    return String(findNodeAtLocation(configuration, [key])?.value ?? "");
}

function unusedName(name: string, taken: Set<string>): string {
    let candidate = `${name} (gpu-dap)`.trim();
    for (let serial = 2; taken.has(candidate); serial++) candidate = `${name} (gpu-dap ${serial})`.trim();
    return candidate;
}

function warningsFor(keys: Keys): string[] {
    const unknown = Object.keys({ ...keys, ...asKeys(keys.linux) }).filter((key) => !KNOWN_KEYS.has(key));
    const ofUnknown = unknown.length > 0 ? [`These keys have no effect in gpu-dap: ${unknown.join(", ")}.`] : [];
    return [...differencesOf(keys), ...ofUnknown];
}

function convert(text: string, configuration: Node, takenNames: Set<string>): Conversion {
    const name = textOf(configuration, "name");
    const newName = unusedName(name, takenNames);
    const edits: Edit[] = [];
    for (const property of configuration.children ?? []) {
        const [{ value: key }, value] = property.children as [{ value: string }, Node] & Node[];
        const replace = (replacement: string): void =>
            void edits.push({
                offset: value.offset - configuration.offset,
                length: value.length,
                content: JSON.stringify(replacement),
            });
        if (key === "type") replace("gpu-dap");
        else if (key === "name") replace(newName);
        else if (FOREIGN_PICKERS.test(String(value.value))) replace("${command:pickProcess}");
    }
    const end = configuration.offset + configuration.length;
    const copy = applyEdits(text.slice(configuration.offset, end), edits);
    const indent = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", configuration.offset) + 1))?.[0] ?? "";
    const lineStart = (text.includes("\r\n") ? "\r\n" : "\n") + indent;
    const warnings = warningsFor(asKeys(getNodeValue(configuration)));
    const comments = warnings.map((warning) => `// ${warning.replace(/\s+/g, " ")}${lineStart}`).join("");
    const insertion = { offset: end, length: 0, content: `,${lineStart}${comments}${copy}` };
    return { name, type: textOf(configuration, "type"), newName, warnings, insertion };
}

/** One for each configuration in the text of a launch.json that can be converted. */
export function planConversions(text: string): Conversion[] {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors[0]) {
        const line = text.slice(0, errors[0].offset).split("\n").length;
        throw new Error(
            `Line ${line} of launch.json is not valid JSON (${printParseErrorCode(errors[0].error)}). Correct it, and convert again.`,
        );
    }
    const configurations = (root && findNodeAtLocation(root, ["configurations"])?.children) ?? [];
    const names = new Set(configurations.map((each) => textOf(each, "name")));
    return configurations
        .filter((each) => FOREIGN_TYPES.has(textOf(each, "type")))
        .map((each) => convert(text, each, names));
}
