import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

export interface Process {
    pid: number;
    name: string;
    commandLine: string;
    usesGpu: boolean;
}

const GPU_LIBRARY = /\/lib(cuda|amdhip64|hsa-runtime64)\.so/;

async function readProcess(proc: string, pid: string): Promise<Process | undefined> {
    const read = (file: string): Promise<string> => readFile(join(proc, pid, file), "utf8");
    try {
        const commandLine = (await read("cmdline")).replaceAll("\0", " ").trim();
        // Kernel threads and zombies have none.
        if (!commandLine) return undefined;
        return {
            pid: Number(pid),
            name: (await read("comm")).trim(),
            commandLine,
            usesGpu: GPU_LIBRARY.test(await read("maps")),
        };
    } catch {
        // It has exited, or is another user's, whose maps are closed to us as an attach would be.
        return undefined;
    }
}

/** Those that have loaded a GPU driver first, and then the highest numbers, which are mostly the newest. */
export async function listProcesses(proc = "/proc"): Promise<Process[]> {
    const processes: Process[] = [];
    for (const name of await readdir(proc)) {
        const found = /^\d+$/.test(name) ? await readProcess(proc, name) : undefined;
        if (found) processes.push(found);
    }
    return processes.sort((one, other) => Number(other.usesGpu) - Number(one.usesGpu) || other.pid - one.pid);
}
