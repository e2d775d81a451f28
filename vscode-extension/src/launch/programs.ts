import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { isProgramOrLibrary } from "./elf";

/** Keeps the search short in a huge tree. It goes level by level, so the deepest files are the ones left out. */
const MOST_ENTRIES_SEEN = 20_000;
const SKIPPED_FOLDER = /^(\..*|node_modules|CMakeFiles|site-packages|venv)$/;
const SKIPPED_FILE = /\.(so(\.\d+)*|o|a|c|cc|cpp|cu|cuh|h|hpp|hip|py|txt|md|json)$/;

async function builtAt(path: string): Promise<number | undefined> {
    const facts = await stat(path).catch(() => undefined);
    if (!facts?.isFile() || (facts.mode & 0o111) === 0) return undefined;
    return (await isProgramOrLibrary(path)) ? facts.mtimeMs : undefined;
}

/** The programs under a folder: any of the likely name first, and then the newest. */
export async function findPrograms(root: string, likelyName: string): Promise<string[]> {
    const found: { path: string; time: number }[] = [];
    const folders = [root];
    let seen = 0;
    for (const folder of folders) {
        if (seen >= MOST_ENTRIES_SEEN) break;
        const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
        for (const entry of entries.slice(0, MOST_ENTRIES_SEEN - seen)) {
            const path = join(folder, entry.name);
            // A build folder is often a link to a scratch disk. Deeper links are not followed, since they may loop.
            const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && folder === root);
            if (isFolder && !SKIPPED_FOLDER.test(entry.name)) folders.push(path);
            const time = entry.isDirectory() || SKIPPED_FILE.test(entry.name) ? undefined : await builtAt(path);
            if (time !== undefined) found.push({ path, time });
        }
        seen += entries.length;
    }
    const likelihood = ({ path }: { path: string }): number => Number(basename(path) === likelyName);
    return found
        .sort((one, other) => likelihood(other) - likelihood(one) || other.time - one.time)
        .map(({ path }) => path);
}
