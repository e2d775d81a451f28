// Lays a grid of any size out as a bounded number of cells. The work follows the ranges, never the threads.
import { contains, firstWithin, flatten, sizeOf, unflatten, volume } from "../../shared/geometry";
import type { Census, Gathering, GpuThread } from "../../shared/protocol";
import type { Suspects } from "./suspects";

const MOST_COLUMNS = 128;
export const MOST_GRID_CELLS = 8192;
/** Of a larger grid, only the stretch that holds resident blocks is drawn. */
const MOST_BLOCKS_DRAWN_WHOLE = 2048;

export interface GridCell {
    firstBlock: number;
    lastBlock: number;
    isResident: boolean;
    /** The commonest first. */
    places: { place: Gathering; threadCount: number }[];
}

export interface GridCells {
    firstBlock: number;
    lastBlock: number;
    blocksPerCell: number;
    columns: number;
    cells: GridCell[];
}

function layOut({ gridDim, residentBlocks }: Census): Omit<GridCells, "cells"> {
    const total = volume(gridDim);
    const isWhole = total <= MOST_BLOCKS_DRAWN_WHOLE;
    const firstBlock = isWhole ? 0 : (residentBlocks[0]?.[0] ?? 0);
    const lastBlock = isWhole ? total - 1 : (residentBlocks.at(-1)?.[1] ?? 0);

    const [width] = gridDim;
    const [firstRow, lastRow] = [Math.floor(firstBlock / width), Math.floor(lastBlock / width)];
    const keepsShape =
        width > 1 && width < total && width <= MOST_COLUMNS && lastRow - firstRow < MOST_GRID_CELLS / MOST_COLUMNS;
    if (keepsShape)
        return { firstBlock: firstRow * width, lastBlock: (lastRow + 1) * width - 1, blocksPerCell: 1, columns: width };

    const count = lastBlock - firstBlock + 1;
    const wide = Math.max(16, 2 ** Math.round(Math.log2(Math.sqrt(3 * count))));
    return {
        firstBlock,
        lastBlock,
        blocksPerCell: Math.ceil(count / MOST_GRID_CELLS),
        columns: Math.min(count, wide, MOST_COLUMNS),
    };
}

export function cellOfBlock(grid: Omit<GridCells, "cells">, block: number): number | undefined {
    return block < grid.firstBlock || block > grid.lastBlock
        ? undefined
        : Math.floor((block - grid.firstBlock) / grid.blocksPerCell);
}

export function gridCells(census: Census): GridCells {
    const layout = layOut(census);
    const { firstBlock, lastBlock, blocksPerCell } = layout;
    const cells: GridCell[] = [];
    for (let block = firstBlock; block <= lastBlock; block += blocksPerCell)
        cells.push({
            firstBlock: block,
            lastBlock: Math.min(block + blocksPerCell - 1, lastBlock),
            isResident: false,
            places: [],
        });
    const cellsOver = (first: number, last: number): GridCell[] =>
        cells.slice(cellOfBlock(layout, first) ?? cells.length, (cellOfBlock(layout, last) ?? cells.length) + 1);

    for (const [first, last] of census.residentBlocks) {
        for (const cell of cellsOver(first, last)) cell.isResident = true;
    }
    for (const place of census.places ?? []) {
        for (const { blocks, threads } of place.groups) {
            const threadsPerBlock = sizeOf(threads);
            for (const [first, last] of blocks) {
                for (const cell of cellsOver(first, last)) {
                    const threadCount =
                        threadsPerBlock * (Math.min(last, cell.lastBlock) - Math.max(first, cell.firstBlock) + 1);
                    const latest = cell.places.at(-1);
                    if (latest?.place === place) latest.threadCount += threadCount;
                    else cell.places.push({ place, threadCount });
                }
            }
        }
    }
    for (const cell of cells) cell.places.sort((one, other) => other.threadCount - one.threadCount);
    return { ...layout, cells };
}

/** The label of each cell that holds a suspect. */
export function suspectCells(grid: GridCells, suspects: Suspects[]): Map<number, string> {
    const labels = new Map<number, string>();
    for (const { blocks, label } of suspects) {
        for (const [first, last] of blocks) {
            const start = cellOfBlock(grid, Math.max(first, grid.firstBlock)) ?? Infinity;
            const end = cellOfBlock(grid, Math.min(last, grid.lastBlock)) ?? -1;
            for (let cell = start; cell <= end; cell++) if (!labels.has(cell)) labels.set(cell, label);
        }
    }
    return labels;
}

/** Where a click on a cell leads: its first resident block, in the thread of the same index unless that has exited. */
export function threadInCell(census: Census, cell: GridCell, focus: GpuThread | undefined): GpuThread {
    const block = firstWithin(census.residentBlocks, cell.firstBlock, cell.lastBlock) ?? cell.firstBlock;
    const groups = cell.places.flatMap(({ place }) => place.groups).filter(({ blocks }) => contains(blocks, block));
    const alive = groups.flatMap(({ threads }) => threads);
    const same = focus ? flatten(focus.thread, census.blockDim) : 0;
    const thread = alive.length === 0 || contains(alive, same) ? same : Math.min(...alive.map(([first]) => first));
    const { device, kernel } = census;
    return { device, kernel, block: unflatten(block, census.gridDim), thread: unflatten(thread, census.blockDim) };
}

export function firstThreadAt(census: Census, { groups }: Gathering): GpuThread {
    const { device, kernel } = census;
    const [block, thread] = [groups[0]?.blocks[0]?.[0] ?? 0, groups[0]?.threads[0]?.[0] ?? 0];
    return { device, kernel, block: unflatten(block, census.gridDim), thread: unflatten(thread, census.blockDim) };
}
