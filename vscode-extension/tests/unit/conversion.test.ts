import { applyEdits, parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { planConversions } from "../../src/launch/conversion";

const NSIGHT = `{
\t"configurations": [
\t\t// The one I use.
\t\t{
\t\t\t"name": "Attach \\"it\\"",
\t\t\t"type": "cuda-gdb", // Nsight
\t\t\t"request": "attach",
\t\t\t"processId": "\${command:cuda.pickProcess}",
\t\t\t"verboseLogging": true,
\t\t} // last
\t],
}`;
const convert = (text) => applyEdits(text, [planConversions(text)[0].insertion]);

test("the copy has our type and picker, and the original's comments", () => {
    const converted = convert(NSIGHT);
    const [original] = parse(NSIGHT).configurations;
    const copy = { ...original, name: 'Attach "it" (gpu-dap)', type: "gpu-dap", processId: "${command:pickProcess}" };
    expect(parse(converted).configurations).toEqual([original, copy]);
    expect(converted).toContain("\t\t},\n\t\t// These keys have no effect in gpu-dap: verboseLogging.\n\t\t{\n");
    expect(converted.match(/\/\/ \w+/g)).toEqual(["// The", "// Nsight", "// These", "// Nsight", "// last"]);
});

const cppdbg = (keys) =>
    JSON.stringify({ configurations: [{ type: "cppdbg", request: "launch", externalConsole: false, ...keys }] });

test.each([
    [{ miDebuggerPath: "/usr/bin/gdb" }, "miDebuggerPath names plain gdb, which cannot stop in a kernel. Remove it"],
    [{ linux: { miDebuggerPath: "aarch64-linux-gnu-gdb" } }, "miDebuggerPath names plain gdb"],
    [{ pipeTransport: { debuggerPath: "gdb" } }, "pipeTransport.debuggerPath names plain gdb"],
    [{ miDebuggerPath: "lldb-mi" }, "names LLDB"],
    [{ args: ["-n", "$N"] }, 'No shell expands args, so "$N"'],
    [{ args: "data/*.bin" }, "No shell expands args"],
    [{ externalConsole: undefined }, "the debug console, which takes no input"],
    [{ logFile: "log.txt" }, "logFile gets a recording"],
    [{ linux: { "debug\nServerPath": "x" } }, "no effect in gpu-dap: debug\nServerPath."],
])("%j gets a warning, in a comment that leaves the file valid", (keys, warning) => {
    expect(planConversions(cppdbg(keys))[0].warnings).toEqual([expect.stringContaining(warning)]);
    expect(planConversions(convert(cppdbg(keys)))).toHaveLength(1);
});

test.each([
    { miDebuggerPath: "/usr/local/cuda/bin/cuda-gdb" },
    { miDebuggerPath: "/opt/rocm/bin/rocgdb", MIMode: "gdb" },
    { args: ["${workspaceFolder}/in.txt", "<", "in.txt"] },
    { externalConsole: undefined, coreDumpPath: "core" },
])("%j gets none", (keys) => {
    expect(planConversions(cppdbg(keys))[0].warnings).toEqual([]);
});

test("a second copy gets another name, and CRLF stays CRLF", () => {
    const twice = convert(convert(NSIGHT.replaceAll("\n", "\r\n")));
    expect(parse(twice).configurations.map(({ name }) => name)).toEqual([
        'Attach "it"',
        'Attach "it" (gpu-dap 2)',
        'Attach "it" (gpu-dap)',
    ]);
    expect(twice).not.toMatch(/[^\r]\n/);
});

test.each(["", "[]", '{"configurations": 3}', '{"configurations": [null, {"type": "node"}]}'])(
    "%j has nothing to convert",
    (text) => {
        expect(planConversions(text)).toEqual([]);
    },
);

test("a broken file is refused, with its line", () => {
    expect(() => planConversions('{\n"configurations": [\n{"type": "cppdbg" "name": 1}]}')).toThrow(
        "Line 3 of launch.json",
    );
});
