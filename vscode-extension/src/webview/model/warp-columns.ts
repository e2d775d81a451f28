// The columns of the warps table: what each shows, how it sorts, and how the filter reads a row.
import { unflatten } from "../../shared/geometry";
import { formatDim3, formatPlace } from "../../shared/wording";
import { placeKey } from "./places";
import type { WarpRow } from "./warp-rows";

export type ColumnName = "Kernel" | "Block" | "Warp" | "Lanes" | "Line" | "State";

interface Column {
    text: (row: WarpRow) => string;
    sortKey: (row: WarpRow) => number | string;
}

function linesOf({ places }: WarpRow): string {
    return places
        .map(({ place, laneCount }) => formatPlace(place) + (places.length > 1 ? ` (${laneCount})` : ""))
        .join(", ");
}

export const COLUMNS: Record<ColumnName, Column> = {
    Kernel: { text: ({ kernel }) => kernel.shortName, sortKey: ({ kernel }) => kernel.shortName },
    Block: { text: ({ kernel, block }) => formatDim3(unflatten(block, kernel.gridDim)), sortKey: ({ block }) => block },
    Warp: { text: ({ warp }) => String(warp), sortKey: ({ warp }) => warp },
    Lanes: { text: ({ laneCount }) => String(laneCount), sortKey: ({ laneCount }) => laneCount },
    Line: { text: linesOf, sortKey: ({ places }) => placeKey(places[0]!.place) },
    State: {
        text: ({ state }) => state ?? "",
        // Suspects come first, and warps of which there is nothing to say last.
        sortKey: ({ isSuspect, state }) => `${isSuspect ? 0 : state ? 1 : 2} ${state}`,
    },
};

export interface Order {
    column: ColumnName;
    isDescending: boolean;
}

/** Rows that are equal in the column keep the order of the grid. */
export function sortRows(rows: WarpRow[], { column, isDescending }: Order): WarpRow[] {
    const sign = isDescending ? -1 : 1;
    return rows
        .map((row) => ({ row, key: COLUMNS[column].sortKey(row) }))
        .sort((one, other) => (one.key < other.key ? -sign : one.key > other.key ? sign : 0))
        .map(({ row }) => row);
}

const TERM = /(-?)(?:(block|warp|lanes)\s*\(?(\d+(?:,\s*\d+)*)\)?|(\S+))/g;

function numberTest(name: string, numbers: number[]): (row: WarpRow) => boolean {
    if (name === "warp") return ({ warp }) => numbers.includes(warp);
    if (name === "lanes") return ({ laneCount }) => numbers.includes(laneCount);
    return ({ kernel, block }) => {
        const coordinates = unflatten(block, kernel.gridDim);
        return numbers.every((number, axis) => number === coordinates[axis]);
    };
}

function wordTest(word: string): (row: WarpRow) => boolean {
    // A number matches only the whole of a line's number, so that 16 finds neither 160 nor 116.
    const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const pattern = new RegExp(escaped.replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)"), "i");
    return ({ kernel, places, state = "" }) =>
        pattern.test(state) ||
        pattern.test(kernel.shortName) ||
        places.some(({ place }) => pattern.test(formatPlace(place)));
}

/** Keeps the rows that meet every term: `block 2,1`, `warp 3`, `lanes 32`, or a word. A `-` before one reverses it. */
export function filterRows(rows: WarpRow[], filter: string): WarpRow[] {
    const terms = [...filter.toLowerCase().matchAll(TERM)].map(([, minus, name, numbers = "", word = ""]) => ({
        isWanted: !minus,
        test: name ? numberTest(name, numbers.split(",").map(Number)) : wordTest(word),
    }));
    return rows.filter((row) => terms.every(({ isWanted, test }) => test(row) === isWanted));
}
