import { open } from "node:fs/promises";

const ET_EXEC = 2;
const ET_DYN = 3;
const ET_CORE = 4;
const HOST_MACHINES = new Set([21, 62, 183]); // POWER, x86-64, AArch64

async function hostElfType(path: string): Promise<number | undefined> {
    const header = Buffer.alloc(20);
    try {
        const file = await open(path);
        await file.read(header).finally(() => file.close());
    } catch {
        // The adapter says why, if the file is used.
        return undefined;
    }
    const isHostElf = header.toString("latin1", 0, 4) === "\x7fELF" && HOST_MACHINES.has(header.readUInt16LE(18));
    return isHostElf ? header.readUInt16LE(16) : undefined;
}

export async function isProgramOrLibrary(path: string): Promise<boolean> {
    const type = await hostElfType(path);
    return type === ET_EXEC || type === ET_DYN;
}

export async function isHostCoreDump(path: string): Promise<boolean> {
    return (await hostElfType(path)) === ET_CORE;
}
