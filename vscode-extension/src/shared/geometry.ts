import type { Dim3, IndexSet, KernelId } from "./protocol";

export function volume([x, y, z]: Dim3): number {
    return x * y * z;
}

export function flatten([x, y, z]: Dim3, [width, height]: Dim3): number {
    return x + width * (y + height * z);
}

export function unflatten(index: number, [width, height]: Dim3): Dim3 {
    return [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
}

export function sameDim3(one: Dim3, other: Dim3): boolean {
    return one.every((value, axis) => value === other[axis]);
}

export function sameKernel(one: KernelId, other: KernelId): boolean {
    return one.device === other.device && one.kernel === other.kernel;
}

export function contains(set: IndexSet, index: number): boolean {
    return set.some(([first, last]) => first <= index && index <= last);
}

export function sizeOf(set: IndexSet): number {
    return set.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

/** The least member from `first` to `last`. */
export function firstWithin(set: IndexSet, first: number, last: number): number | undefined {
    const range = set.find(([start, end]) => end >= first && start <= last);
    return range && Math.max(range[0], first);
}
