// Folds a buffer into rows, and those into a bounded number of cells.
import { parse } from "npyjs";

const MOST_CELLS_ACROSS = 128;
const MOST_CELLS_DOWN = 128;

type Scalar = number | bigint | boolean;

export interface Numbers {
    data: ArrayLike<Scalar>;
    /** The array's own dimensions, such as [16, 16]. A pointer has only its count. */
    shape: number[];
    /** Three for a float3. */
    components: number;
    isSinglePrecision: boolean;
}

export interface HeatCell {
    /** An index into the numbers, as are all that follow. */
    first: number;
    count: number;
    nans: number;
    firstNan?: number;
    infinities: number;
    /** Of the finite numbers. */
    mean: number;
    least?: number;
    greatest?: number;
}

export interface HeatCells {
    columns: number;
    cells: HeatCell[];
    /** The numbers across and down one cell. */
    span: [across: number, down: number];
    whole: HeatCell;
}

/** The file has one more dimension than `shape` if each element is a vector. */
export function readNumbers(npy: Uint8Array, shape?: number[]): Numbers {
    const file = parse(npy.slice().buffer);
    const dimensions = shape?.length ?? 1;
    return {
        data: file.data as unknown as ArrayLike<Scalar>,
        shape: file.shape.slice(0, dimensions),
        components: file.shape[dimensions] ?? 1,
        isSinglePrecision: file.dtype === "f4",
    };
}

/** Exact for 64-bit integers, and for a float the fewest digits that give it back. */
export function formatScalar({ data, isSinglePrecision }: Numbers, index: number): string {
    const value = data[index];
    if (!isSinglePrecision || typeof value !== "number" || !Number.isFinite(value)) return String(value);
    let digits = 1;
    while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
    return String(Number(value.toPrecision(digits)));
}

export function formatIndex({ shape, components }: Numbers, index: number): string {
    let text = "";
    let rest = index;
    for (const length of (components === 1 ? shape : [...shape, components]).toReversed()) {
        text = `[${rest % length}]${text}`;
        rest = Math.floor(rest / length);
    }
    return text;
}

/** An array's own rows, or else about a square. */
export function naturalWidth({ data, shape, components }: Numbers): number {
    if (shape.length > 1) return components * shape.at(-1)!;
    const elements = data.length / components;
    return components * Math.min(elements, 2 ** Math.ceil(Math.log2(Math.sqrt(elements))));
}

function summarise(data: ArrayLike<Scalar>, width: number, first: number, across: number, down: number): HeatCell {
    const cell: HeatCell = { first, count: 0, nans: 0, infinities: 0, mean: 0 };
    let finite = 0;
    for (let start = first; start < first + down * width; start += width) {
        for (let index = start; index < Math.min(start + across, data.length); index++) {
            const scalar = data[index]!;
            const value = Number(scalar);
            cell.count++;
            if (Number.isNaN(value)) {
                cell.nans++;
                cell.firstNan ??= index;
            } else if (!Number.isFinite(value)) {
                cell.infinities++;
            } else {
                finite++;
                cell.mean += value / finite - cell.mean / finite;
                if (cell.least === undefined || scalar < data[cell.least]!) cell.least = index;
                if (cell.greatest === undefined || scalar > data[cell.greatest]!) cell.greatest = index;
            }
        }
    }
    return cell;
}

export function heatCells({ data }: Numbers, wantedWidth: number): HeatCells {
    const width = Math.min(wantedWidth, data.length);
    const rows = Math.ceil(data.length / width);
    const across = Math.ceil(width / MOST_CELLS_ACROSS);
    const down = Math.ceil(rows / MOST_CELLS_DOWN);
    const cells: HeatCell[] = [];
    for (let row = 0; row < rows; row += down) {
        for (let column = 0; column < width && row * width + column < data.length; column += across)
            cells.push(summarise(data, width, row * width + column, Math.min(across, width - column), down));
    }
    return {
        columns: Math.ceil(width / across),
        cells,
        span: [across, down],
        whole: summarise(data, data.length, 0, data.length, 1),
    };
}
