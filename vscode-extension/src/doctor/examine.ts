import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Subject } from "./subject";

export interface Check {
    topic: string;
    level: "ok" | "warning" | "problem";
    finding: string;
    fix: string;
}

/** Runs `gpu-dap doctor`. The keys may hold secrets, so their file is in a folder that only this user can read. */
export async function examine(adapter: string, { keys, program }: Subject, cwd: string): Promise<Check[]> {
    const folder = await mkdtemp(join(tmpdir(), "gpu-dap-doctor-"));
    try {
        const env = { ...process.env, GPU_DAP_CONFIG: join(folder, "launch.json") };
        await writeFile(env.GPU_DAP_CONFIG, JSON.stringify(keys));
        const words = ["doctor", "--json", ...(program ? [program] : [])];
        return await new Promise((resolve, reject) => {
            // It exits with 1 when it finds a problem, so the report decides and not the exit code.
            execFile(adapter, words, { cwd, env }, (error, stdout, stderr) => {
                try {
                    resolve([...(JSON.parse(stdout) as { checks: Check[] }).checks]);
                } catch {
                    reject(new Error(`Doctor gave no report: ${stderr.trim() || error?.message || stdout}`));
                }
            });
        });
    } finally {
        await rm(folder, { recursive: true, force: true });
    }
}
