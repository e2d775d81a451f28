// Finds the source that a stop lacks, and the `sourceMap` rule that would supply it.
import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Frame } from "../shared/protocol";
import { asKeys } from "./keys";

/** The sources of the C library and the toolkit are often missing, and are not the user's to find. */
const SYSTEM_FILE = /^\/(usr|lib|lib64|opt\/(cuda|rocm|nvidia)[^/]*)\/|\/glibc-[^/]*\/|\/targets\/[^/]+\/include\//;

/** The file of the innermost frame in the user's code, if it is not there and the adapter does not serve it. */
export function missingSourceIn(frames: Frame[]): string | undefined {
    const source = frames
        .map((frame) => frame.source)
        .find((each) => each?.path?.startsWith("/") && !SYSTEM_FILE.test(each.path));
    return source?.path && !source.sourceReference && !existsSync(source.path) ? source.path : undefined;
}

/** A frame's path has been through `sourceMap`, and a new rule must start from the path that the program has. */
export function pathAsBuilt(path: string, sourceMap: unknown): string {
    const rules = Array.isArray(sourceMap) ? (sourceMap as unknown[][]) : Object.entries(asKeys(sourceMap));
    const [longest] = rules
        .map(([builtAt, here]) => ({ builtAt: String(builtAt), rest: relative(String(here), path) }))
        .filter(({ rest }) => !rest.startsWith("../"))
        .sort((one, other) => one.rest.length - other.rest.length);
    return longest ? join(longest.builtAt, longest.rest) : path;
}

/** The widest rule that takes the one file to the other, so that it serves the files around them too. */
export function ruleBetween(builtAt: string, here: string): [builtAt: string, here: string] {
    // A rule for the root would move the system's headers too.
    const canWiden = basename(builtAt) === basename(here) && dirname(builtAt) !== "/" && dirname(here) !== "/";
    return canWiden ? ruleBetween(dirname(builtAt), dirname(here)) : [builtAt, here];
}

/** A `sourceMap` is an object or a list of pairs, and keeps its form. */
export function withRule(sourceMap: unknown, [builtAt, here]: [string, string]): unknown {
    if (!Array.isArray(sourceMap)) return { ...asKeys(sourceMap), [builtAt]: here };
    return [...(sourceMap as unknown[][]).filter(([from]) => from !== builtAt), [builtAt, here]];
}
