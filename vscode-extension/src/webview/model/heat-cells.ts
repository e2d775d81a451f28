// Folds a buffer into rows, and those into a bounded number of cells.
import { parse } from "npyjs";

const MOST_CELLS_ACROSS = 128;
const MOST_CELLS_DOWN = 128;

type Scalar = number | bigint | boolean;

export interface Numbers {
    data: ArrayLike<Scalar>;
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

export function readNumbers(npy: Uint8Array): Numbers {
    const { data, shape, dtype } = parse(npy.slice().buffer);
    return { data: data as unknown as ArrayLike<Scalar>, components: shape[1] ?? 1, isSinglePrecision: dtype === "f4" };
}

/** Exact for 64-bit integers, and for a float the fewest digits that give it back. */
export function formatScalar({ data, isSinglePrecision }: Numbers, index: number): string {
    const value = data[index];
    if (!isSinglePrecision || typeof value !== "number" || !Number.isFinite(value)) return String(value);
    let digits = 1;
    while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
    return String(Number(value.toPrecision(digits)));
}

export function formatIndex({ components }: Numbers, index: number): string {
    return components === 1 ? `[${index}]` : `[${Math.floor(index / components)}][${index % components}]`;
}

export function naturalWidth({ data, components }: Numbers): number {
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
