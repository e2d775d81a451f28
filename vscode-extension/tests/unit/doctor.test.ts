import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { subjectOf } from "../../src/doctor/subject";

const folder = mkdtempSync(join(tmpdir(), "gpu-dap-subject-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("a configuration overrides GPU_DAP_CONFIG under any name of a key, and adds to its env and sourceMap", async () => {
    const defaults =
        '{ "debuggerPath": "a", "debugger": "gdb", /* mine */ "sourceMap": {"/a": "/b"}, "env": ["A=1"], }';
    writeFileSync(join(folder, "defaults.json"), defaults);
    const env = { GPU_DAP_CONFIG: "defaults.json" };
    const launch = { program: "sums", miDebuggerPath: "b", linux: { gdb: "c" }, sourceFileMap: { "/c": "/d" }, env };
    expect(await subjectOf(launch, folder)).toEqual({
        program: "sums",
        keys: {
            debugger: "gdb",
            debuggerPath: "c",
            env,
            environment: ["A=1"],
            sourceMap: { "/c": "/d" },
            sourceFileMap: { "/a": "/b" },
        },
    });
});

test("a script, or a program on another machine, is not examined, and the report says so", async () => {
    writeFileSync(join(folder, "train.py"), "");
    const script = await subjectOf({ program: "train.py" }, folder);
    expect([script.program, script.note]).toEqual([undefined, expect.stringContaining("not a built program")]);
    const far = await subjectOf({ program: "/far/sums", debuggerPath: "/far/gdb", pipeTransport: {} }, folder);
    expect(far).toEqual({ keys: {}, note: expect.stringContaining("runs elsewhere") });
});
