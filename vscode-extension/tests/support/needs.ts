import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeEach } from "vitest";

export const repository = join(import.meta.dirname, "../../..");
export const codeServer = join(repository, ".deps/code-server");
export const adapter = process.env.GPU_DAP_ADAPTER;
export const vsix = process.env.GPU_DAP_VSIX;

function onPath(name, ...moreFolders) {
    const folders = [...process.env.PATH.split(delimiter), ...moreFolders];
    return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export const chromiumPath = process.env.GPU_DAP_CHROMIUM ?? onPath("chromium");

const TOOLS = {
    adapter: [adapter, "GPU_DAP_ADAPTER names no adapter"],
    vsix: [vsix, "GPU_DAP_VSIX names no packaged extension"],
    chromium: [chromiumPath, "chromium is not on PATH, and GPU_DAP_CHROMIUM is not set"],
    "code-server": [existsSync(join(codeServer, "bin/code-server")), "code-server is not in .deps"],
    "cuda-gdb": [
        onPath("cuda-gdb", join(process.env.CUDA_HOME ?? "", "bin")),
        "cuda-gdb is not on PATH or under CUDA_HOME",
    ],
    gdb: [onPath("gdb"), "gdb is not on PATH"],
    gcc: [onPath("gcc"), "gcc is not on PATH"],
    python3: [onPath("python3"), "python3 is not on PATH"],
    xz: [onPath("xz"), "xz is not on PATH"],
};

/** Skips the tests of this file if a tool is missing, or fails them under GPU_DAP_NO_SKIPS. Returns whether all are there. */
export function needs(...tools) {
    const reasons = tools.filter((tool) => !TOOLS[tool][0]).map((tool) => TOOLS[tool][1]);
    beforeEach(({ skip }) => {
        if (reasons.length === 0) return;
        if (process.env.GPU_DAP_NO_SKIPS) throw new Error(`GPU_DAP_NO_SKIPS is set, and ${reasons.join("; ")}.`);
        skip(reasons.join("; "));
    });
    return reasons.length === 0;
}
