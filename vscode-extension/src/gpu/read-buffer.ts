import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { BufferChoice, BufferContents } from "../shared/panel-state";
import type { Ask } from "../shared/protocol";

const MOST_MEBIBYTES = 64;

/** The adapter hands a buffer over as a file, in a folder that only this user can read. */
export async function readBuffer(ask: Ask, choice: BufferChoice, frameId: number | undefined): Promise<BufferContents> {
    const folder = await mkdtemp(join(tmpdir(), "gpu-dap-buffer-"));
    try {
        const path = join(folder, "buffer.npy");
        const { type } = await ask("gpu/dump", { ...choice, path, frameId });
        if (!existsSync(path))
            throw new Error(
                "The adapter wrote no file to draw from, as in a replay. Watch POINTER,COUNT to see the elements.",
            );
        if ((await stat(path)).size > MOST_MEBIBYTES << 20)
            throw new Error(`That is more than ${MOST_MEBIBYTES} MiB. Give a smaller count.`);
        // A Node buffer would reach the page as a list of numbers.
        return { ...choice, type, npy: new Uint8Array(await readFile(path)) };
    } finally {
        await rm(folder, { recursive: true, force: true });
    }
}
