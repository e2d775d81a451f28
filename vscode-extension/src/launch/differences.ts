// What a cppdbg or Nsight configuration will do differently under gpu-dap, although the adapter knows its keys.
import { basename } from "node:path";
import { asKeys, findKey, type Keys, valueOfKey } from "./keys";

const PLAIN_GDB = /^(?!cuda-gdb)(.*-)?gdb(-multiarch)?(\.exe)?$/;
/** VS Code expands its own ${...} for every debugger. */
const SHELL_SYNTAX = /[*?`|;]|\$(?!\{)|(^|\s)~/;

function ofDebugger(keys: Keys): string | undefined {
    const far = asKeys(valueOfKey(keys, "pipeTransport")).debuggerPath;
    const { spelling, value } =
        far === undefined
            ? (findKey(keys, "debuggerPath") ?? {})
            : { spelling: "pipeTransport.debuggerPath", value: far };
    if (typeof value !== "string") return undefined;
    const wayOut = far === undefined ? "Remove it, and gpu-dap chooses the debugger." : "Name cuda-gdb or rocgdb.";
    if (PLAIN_GDB.test(basename(value))) return `${spelling} names plain gdb, which cannot stop in a kernel. ${wayOut}`;
    if (basename(value).includes("lldb")) return `${spelling} names LLDB, which gpu-dap cannot drive. ${wayOut}`;
    return undefined;
}

function ofArguments(keys: Keys): string | undefined {
    const args = valueOfKey(keys, "args");
    const needsShell = (item: unknown): boolean => typeof item === "string" && SHELL_SYNTAX.test(item);
    const word = [args].flat().find(needsShell);
    return word === undefined
        ? undefined
        : `No shell expands args, so ${JSON.stringify(word)} reaches the program as it is written.`;
}

function ofConsole(keys: Keys): string | undefined {
    const isStartedHere =
        keys.request === "launch" &&
        !(["coreFile", "remote", "pipeTransport"] as const).some((name) => valueOfKey(keys, name));
    if (keys.type !== "cppdbg" || !isStartedHere || findKey(keys, "console")) return undefined;
    return 'The program runs in the debug console, which takes no input. For a terminal, add "console": "integratedTerminal".';
}

function ofLog(keys: Keys): string | undefined {
    return findKey(keys, "record")?.spelling === "logFile"
        ? "logFile gets a recording of the run, which holds your source and variables, and not a log."
        : undefined;
}

export function differencesOf(keys: Keys): string[] {
    return [ofDebugger, ofArguments, ofConsole, ofLog].flatMap((check) => check(keys) ?? []);
}
