// Lists the resident warps, from the ranges in which the adapter says where all threads are.
import { sizeOf, volume } from "../../shared/geometry";
import type { Census, Diagnosis, Gathering, IndexSet, ThreadGroup } from "../../shared/protocol";
import { suspectsIn, waitersIn } from "./suspects";

/** Several times what one GPU holds. */
export const MOST_WARP_ROWS = 1 << 15;

export interface WarpRow {
    kernel: Census;
    /** A flat index in the grid. */
    block: number;
    warp: number;
    /** The lanes that have not exited. */
    laneCount: number;
    /** The flat index of the first suspect, or else of the first thread that has not exited. */
    thread: number;
    /** The commonest first. */
    places: { place: Gathering; laneCount: number }[];
    /** What the diagnosis says of it, if anything. */
    state?: string;
    isSuspect: boolean;
}

interface WarpPart {
    warp: number;
    firstThread: number;
    laneCount: number;
}

function splitIntoWarps(threads: IndexSet, warpSize: number): WarpPart[] {
    const parts: WarpPart[] = [];
    for (const [first, last] of threads) {
        for (let warp = Math.floor(first / warpSize); warp * warpSize <= last; warp++) {
            const firstThread = Math.max(first, warp * warpSize);
            const laneCount = Math.min(last + 1, (warp + 1) * warpSize) - firstThread;
            const previous = parts.at(-1);
            if (previous?.warp === warp) previous.laneCount += laneCount;
            else parts.push({ warp, firstThread, laneCount });
        }
    }
    return parts;
}

/** The last block among the first `count` resident ones. */
function lastBlockWithin(residentBlocks: IndexSet, count: number): number {
    let left = count;
    for (const [first, last] of residentBlocks) {
        if (left <= last - first + 1) return first + left - 1;
        left -= last - first + 1;
    }
    return Infinity;
}

function warpsPerBlock({ blockDim, warpSize }: Census): number {
    return Math.ceil(volume(blockDim) / warpSize);
}

function rowsOfKernel(kernel: Census, diagnosis: Diagnosis | undefined, mostRows: number): WarpRow[] {
    const perBlock = warpsPerBlock(kernel);
    const lastBlock = lastBlockWithin(kernel.residentBlocks, Math.floor(mostRows / perBlock));
    const rows = new Map<number, WarpRow>();
    const forEachWarp = ({ blocks, threads }: ThreadGroup, visit: (block: number, part: WarpPart) => void): void => {
        const parts = splitIntoWarps(threads, kernel.warpSize);
        for (const [first, last] of blocks) {
            for (let block = first; block <= Math.min(last, lastBlock); block++)
                for (const part of parts) visit(block, part);
        }
    };
    for (const place of kernel.places ?? []) {
        for (const group of place.groups) {
            forEachWarp(group, (block, { warp, firstThread, laneCount }) => {
                const row = rows.get(block * perBlock + warp) ?? {
                    kernel,
                    block,
                    warp,
                    laneCount: 0,
                    thread: firstThread,
                    places: [],
                    isSuspect: false,
                };
                row.laneCount += laneCount;
                row.thread = Math.min(row.thread, firstThread);
                row.places.push({ place, laneCount });
                rows.set(block * perBlock + warp, row);
            });
        }
    }
    for (const suspects of suspectsIn(kernel, diagnosis)) {
        forEachWarp(suspects, (block, { warp, firstThread }) => {
            const row = rows.get(block * perBlock + warp);
            if (row && !row.isSuspect)
                Object.assign(row, { isSuspect: true, state: suspects.label, thread: firstThread });
        });
    }
    for (const waiting of waitersIn(kernel, diagnosis)) {
        forEachWarp(waiting, (block, { warp }) => {
            const row = rows.get(block * perBlock + warp);
            if (row) row.state ??= waiting.label;
        });
    }
    for (const row of rows.values()) {
        if (row.places.length === 1) continue;
        row.places.sort((one, other) => other.laneCount - one.laneCount);
        row.state ??= "divergent";
    }
    return [...rows.values()].sort((one, other) => one.block - other.block || one.warp - other.warp);
}

/** In the order of the grid. `isWhole` is false if the blocks after the first MOST_WARP_ROWS warps were left out. */
export function warpRows(kernels: Census[], diagnosis: Diagnosis | undefined): { rows: WarpRow[]; isWhole: boolean } {
    let rows: WarpRow[] = [];
    let isWhole = true;
    for (const kernel of kernels) {
        const room = MOST_WARP_ROWS - rows.length;
        isWhole &&= sizeOf(kernel.residentBlocks) * warpsPerBlock(kernel) <= room;
        rows = rows.concat(rowsOfKernel(kernel, diagnosis, room));
    }
    return { rows, isWhole };
}
