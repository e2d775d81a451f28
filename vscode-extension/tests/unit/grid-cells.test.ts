import { expect, test } from "vitest";
import { cellOfBlock, gridCells, MOST_GRID_CELLS, threadInCell } from "../../src/webview/model/grid-cells";
import { at, kernelOf, stopIn } from "../support/constructed";

const full = (gridDim, blockDim = [128, 1, 1]) => stopIn(kernelOf(gridDim, blockDim)).kernels.value[0];
const countsOf = (cell) => cell.places.map(({ place, threadCount }) => [place.line, threadCount]);
const split = {
    ...kernelOf([4, 1, 1], [64, 1, 1]),
    residentBlocks: [[0, 2]],
    places: [
        {
            ...at(5),
            groups: [
                { blocks: [[0, 0]], threads: [[0, 63]] },
                { blocks: [[1, 1]], threads: [[3, 3]] },
            ],
        },
        {
            ...at(9),
            groups: [
                {
                    blocks: [[1, 2]],
                    threads: [
                        [8, 15],
                        [32, 39],
                    ],
                },
            ],
        },
    ],
};

test("a cell lists its block's lines, the commonest first", () => {
    const { cells } = gridCells(split);
    expect(cells.map(countsOf)).toEqual([
        [[5, 64]],
        [
            [9, 16],
            [5, 1],
        ],
        [[9, 16]],
        [],
    ]);
    expect(cells.map(({ isResident }) => isResident)).toEqual([true, true, true, false]);
});

test("a click keeps the thread's index, unless that thread has exited", () => {
    const { cells } = gridCells(split);
    const focus = { block: [0, 0, 0], thread: [3, 0, 0] };
    expect(threadInCell(split, cells[1], focus)).toMatchObject({ block: [1, 0, 0], thread: [3, 0, 0] });
    expect(threadInCell(split, cells[2], focus)).toMatchObject({ block: [2, 0, 0], thread: [8, 0, 0] });
});

test("a grid of two or three dimensions keeps its rows", () => {
    const census = full([5, 3, 2]);
    const { columns, cells } = gridCells(census);
    expect([columns, cells.length]).toEqual([5, 30]);
    expect(threadInCell(census, cells[22], undefined).block).toEqual([2, 1, 1]);
});

test("of a huge grid, only the stretch that is resident is drawn", () => {
    const grid = gridCells({
        ...kernelOf([2 ** 31 - 1, 65535, 1], [128, 1, 1]),
        residentBlocks: [[2 ** 40, 2 ** 40 + 99]],
    });
    expect([grid.cells.length, grid.blocksPerCell]).toEqual([100, 1]);
    expect([cellOfBlock(grid, 2 ** 40 + 7), cellOfBlock(grid, 7)]).toEqual([7, undefined]);
});

test.each([[[1_000_003, 1, 1]], [[1000, 1000, 3]], [[2, 50_000, 1]], [[1, 1, 1]]])(
    "the cells of %j are bounded, and hold every thread once",
    (gridDim) => {
        const census = full(gridDim);
        const { cells } = gridCells(census);
        expect(cells.length).toBeLessThanOrEqual(MOST_GRID_CELLS);
        expect(cells.reduce((sum, cell) => sum + cell.places[0].threadCount, 0)).toBe(census.threadCount);
    },
);

test("a cell of many blocks leads to one that is resident", () => {
    const census = {
        ...kernelOf([1e6, 1, 1], [32, 1, 1]),
        residentBlocks: [
            [0, 0],
            [500_001, 500_001],
            [999_999, 999_999],
        ],
    };
    const grid = gridCells(census);
    expect(threadInCell(census, grid.cells[cellOfBlock(grid, 500_001)], undefined).block).toEqual([500_001, 0, 0]);
});
