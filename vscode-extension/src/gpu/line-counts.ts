import type { Census } from "../shared/protocol";

/** The threads of all kernels at each line of a file. A file on disk may differ from the one that the adapter serves. */
export function countThreadsByLine(kernels: Census[], path: string, isServed: boolean): Map<number, number> {
    const counts = new Map<number, number>();
    for (const { source, line, threadCount } of kernels.flatMap((kernel) => kernel.places ?? [])) {
        if (line && source?.path === path && Boolean(source.sourceReference) === isServed)
            counts.set(line, (counts.get(line) ?? 0) + threadCount);
    }
    return counts;
}
