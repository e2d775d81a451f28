import { mkdtemp, readFile, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BufferChoice, type BufferContents, MOST_BUFFER_ELEMENTS } from "../shared/panel-state";
import type { Ask } from "../shared/protocol";
import { formatNumber } from "../shared/wording";

const MOST_MEBIBYTES = 64;

/** The adapter hands a buffer over as a file, in a folder that only this user can read. Above `limit`, none comes. */
export async function readBuffer(
    ask: Ask,
    { expression, count: wanted }: BufferChoice,
    limit: number,
    frameId: number | undefined,
): Promise<BufferContents> {
    const folder = await mkdtemp(join(tmpdir(), "gpu-dap-buffer-"));
    try {
        const path = join(folder, "buffer.npy");
        const { count, type, shape } = await ask("gpu/dump", { expression, count: wanted, limit, path, frameId });
        if (count > MOST_BUFFER_ELEMENTS)
            throw new Error(
                `It has ${formatNumber(count)} elements. Give a count of at most ${formatNumber(MOST_BUFFER_ELEMENTS)}.`,
            );
        if (count > limit) return { expression, count, type, shape };
        const file = await stat(path).catch(() => undefined);
        if (!file) throw new Error("The adapter wrote no file to draw from. Watch POINTER,COUNT to see the elements.");
        if (file.size > MOST_MEBIBYTES << 20)
            throw new Error(`That is more than ${MOST_MEBIBYTES} MiB. Give a smaller count.`);
        // A Node buffer would reach the page as a list of numbers.
        return { expression, count, type, shape, npy: new Uint8Array(await readFile(path)) };
    } finally {
        await rm(folder, { recursive: true, force: true });
    }
}
