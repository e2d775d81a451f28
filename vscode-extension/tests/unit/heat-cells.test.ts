import { expect, test } from "vitest";
import { formatIndex, formatScalar, heatCells, naturalWidth, readNumbers } from "../../src/webview/model/heat-cells";
import { npyOf } from "../support/constructed";

test("one NaN in a million is kept, and stays out of the scale", () => {
    const values = Float32Array.from({ length: 1_000_003 }, (_, index) => index);
    values[777_777] = NaN;
    values[0] = -Infinity;
    const { cells, whole } = heatCells(readNumbers(npyOf(values)), 1000);
    expect(cells.length).toBeLessThanOrEqual(128 * 128);
    expect(cells.reduce((sum, { count }) => sum + count, 0)).toBe(values.length);
    expect(cells.filter(({ nans }) => nans > 0).map(({ firstNan }) => firstNan)).toEqual([777_777]);
    expect(whole).toMatchObject({ nans: 1, infinities: 1, least: 1, greatest: 1_000_002 });
});

test("a cell is the mean of a patch, and the last in a row does not reach into the next", () => {
    const { cells, columns, span } = heatCells(
        readNumbers(npyOf(Float64Array.from({ length: 258 }, (_, index) => index))),
        129,
    );
    expect([columns, span]).toEqual([65, [2, 1]]);
    expect([cells[0].mean, cells[64].mean, cells[65].mean]).toEqual([0.5, 128, 129.5]);
});

test("numbers are shown as the program has them", () => {
    expect(formatScalar(readNumbers(npyOf(new Float32Array([0.1]))), 0)).toBe("0.1");
    expect(formatScalar(readNumbers(npyOf(new Float32Array([16_777_216]))), 0)).toBe("16777216");
    const wide = readNumbers(npyOf(new BigInt64Array([2n ** 62n, 2n ** 62n + 1n])));
    expect(formatScalar(wide, heatCells(wide, 2).whole.greatest)).toBe("4611686018427387905");
});

test("the parts of a float3 stay together", () => {
    const numbers = readNumbers(npyOf(new Float32Array(30), [10, 3]));
    expect([naturalWidth(numbers), formatIndex(numbers, 14)]).toEqual([12, "[4][2]"]);
});

test("an array is drawn in its own rows, and its elements have all their indices", () => {
    const matrix = readNumbers(npyOf(new Float32Array(30), [10, 3]), [10, 3]);
    expect([naturalWidth(matrix), formatIndex(matrix, 14)]).toEqual([3, "[4][2]"]);
    const ofVectors = readNumbers(npyOf(new Float32Array(60), [4, 5, 3]), [4, 5]);
    expect([naturalWidth(ofVectors), formatIndex(ofVectors, 34)]).toEqual([15, "[2][1][1]"]);
});
