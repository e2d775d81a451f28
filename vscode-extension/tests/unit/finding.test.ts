// The search for programs and processes, on constructed folders.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { isHostCoreDump } from "../../src/launch/elf";
import { listProcesses } from "../../src/launch/processes";
import { findPrograms } from "../../src/launch/programs";

let root;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), "gpu-dap-finding-"))));
afterEach(() => rmSync(root, { recursive: true }));

function write(name, content, { mode = 0o755, time = 1 } = {}) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode });
    utimesSync(path, time, time);
    return path;
}

function elfHeader(type, machine = 62) {
    const header = Buffer.from("\x7fELF".padEnd(20, "\0"), "latin1");
    header.writeUInt16LE(type, 16);
    header.writeUInt16LE(machine, 18);
    return header;
}

test("programs come by name and then by age, without scripts, libraries or CMake's probes", async () => {
    write("build/reduce", elfHeader(3), { time: 1 });
    write("build/deep/new", elfHeader(2), { time: 3 });
    write("old", elfHeader(3), { time: 2 });
    write("script", "#!/bin/sh");
    write("build/libk.so.1", elfHeader(3));
    write("build/CMakeFiles/a.out", elfHeader(3));
    write("not-executable", elfHeader(3), { mode: 0o644 });
    symlinkSync(root, join(root, "build/loop"));
    expect((await findPrograms(root, "reduce")).map((path) => relative(root, path))).toEqual([
        "build/reduce",
        "build/deep/new",
        "old",
    ]);
});

test("only a dump of the host needs a program", async () => {
    const files = [
        write("host", elfHeader(4)),
        write("cuda", elfHeader(4, 190)),
        write("empty", ""),
        join(root, "missing"),
        root,
    ];
    expect(await Promise.all(files.map(isHostCoreDump))).toEqual([true, false, false, false, false]);
});

test("processes that use a GPU come first, and kernel threads not at all", async () => {
    for (const [pid, cmdline, maps] of [
        [5, "train\0--small\0", "/usr/lib/libcuda.so.1"],
        [6, "hip\0", "/opt/libamdhip64.so"],
        [70, "sh\0", ""],
        [2, "", ""],
    ]) {
        for (const [file, text] of Object.entries({ cmdline, maps, comm: "name\n" })) write(`${pid}/${file}`, text);
    }
    mkdirSync(join(root, "99"));
    const listed = (await listProcesses(root)).map(({ pid, commandLine, usesGpu }) => [pid, commandLine, usesGpu]);
    expect(listed).toEqual([
        [6, "hip", true],
        [5, "train --small", true],
        [70, "sh", false],
    ]);
});
