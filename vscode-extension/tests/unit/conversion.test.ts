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
    expect(converted).toContain('\t\t},\n\t\t{\n\t\t\t"name"');
    expect(converted.match(/\/\/ \w+/g)).toEqual(["// The", "// Nsight", "// Nsight", "// last"]);
});

test("only the keys that the adapter does not know are reported", () => {
    expect(planConversions(NSIGHT)[0].unsupportedKeys).toEqual(["verboseLogging"]);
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
