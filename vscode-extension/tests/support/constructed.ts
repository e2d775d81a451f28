// Constructed answers of the adapter, for shapes that no fixture has.
import { dump } from "npyjs";
import { unflatten, volume } from "../../src/shared/geometry";
import { IDLE } from "../../src/shared/panel-state";

export const ready = (value) => ({ state: "ready", value });
export const at = (line, name = "k.cu") => ({ source: { name, path: `/src/${name}` }, line });

export function kernelOf(gridDim, blockDim, more = {}) {
    return { device: 0, kernel: 0, name: "k", shortName: "k", gridDim, blockDim, warpSize: 32, ...more };
}

export function blockOf(kernel, laneAt = () => ({ state: "active", ...at(1) })) {
    const lanes = Array.from({ length: volume(kernel.blockDim) }, (_, index) => ({
        thread: unflatten(index, kernel.blockDim),
        ...laneAt(index),
    }));
    const warps = [];
    while (lanes.length > 0) warps.push({ warp: warps.length, lanes: lanes.splice(0, kernel.warpSize) });
    return { kernel, block: [0, 0, 0], warps };
}

export function acrossOf(kernel, values, summary = {}) {
    const sample = (value) =>
        typeof value === "object"
            ? value
            : { value: String(value), number: Number.isFinite(value) ? value : undefined };
    return {
        kernel,
        block: [0, 0, 0],
        function: kernel.name,
        summary: { text: "", outliers: [], nans: [], infinities: [], ...summary },
        values: values.map((value, index) => ({ thread: unflatten(index, kernel.blockDim), ...sample(value) })),
    };
}

export const npyOf = (array, shape = [array.length]) => new Uint8Array(dump(array, shape));

/** A stop with every block resident, and every thread at line 1. */
export function stopIn(kernel, more = {}) {
    const [blocks, threads] = [[[0, volume(kernel.gridDim) - 1]], [[0, volume(kernel.blockDim) - 1]]];
    const threadCount = volume(kernel.gridDim) * volume(kernel.blockDim);
    return {
        ...IDLE,
        phase: "stopped",
        focus: ready({ device: 0, kernel: 0, block: [0, 0, 0], thread: [0, 0, 0] }),
        kernels: ready([
            {
                ...kernel,
                residentBlocks: blocks,
                threadCount,
                places: [{ ...at(1), threadCount, groups: [{ blocks, threads }] }],
            },
        ]),
        block: ready(blockOf(kernel)),
        ...more,
    };
}

export function withBuffer(contents) {
    return { choices: { ...IDLE.choices, buffer: { expression: contents.expression } }, buffer: ready(contents) };
}
