import type { VNode } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import type { BufferContents } from "../shared/panel-state";
import { counted, formatNumber } from "../shared/wording";
import { CellMap } from "./cell-map";
import { send } from "./host";
import {
    formatIndex,
    formatScalar,
    type HeatCell,
    type HeatCells,
    heatCells,
    naturalWidth,
    type Numbers,
    readNumbers,
} from "./model/heat-cells";
import { levelOf } from "./model/values";
import type { Painter } from "./painter";
import { Scale } from "./parts";
import { useCursor } from "./use-cursor";

/** Of more, the badges would hide the picture, and the cells are only filled. */
const MOST_BADGES = 512;

function describeCell(
    name: string,
    numbers: Numbers,
    { first, count, nans, firstNan, infinities, least, greatest }: HeatCell,
): string {
    const at = (index: number): string => name + formatIndex(numbers, index);
    if (count === 1) return `${at(first)} = ${formatScalar(numbers, first)}`;
    const facts = [];
    if (least !== undefined && greatest !== undefined)
        facts.push(`${formatScalar(numbers, least)} to ${formatScalar(numbers, greatest)}`);
    if (firstNan !== undefined) facts.push(`${counted(nans, "NaN")}, the first at ${at(firstNan)}`);
    if (infinities > 0) facts.push(`${formatNumber(infinities)} infinite`);
    return `${counted(count, "value")} from ${at(first)}: ${facts.join("; ")}`;
}

function paintHeat(painter: Painter, { data }: Numbers, { cells, whole }: HeatCells): void {
    const { scale, foreground, alarm, warning } = painter.theme;
    const [least, greatest] = [Number(data[whole.least ?? 0]), Number(data[whole.greatest ?? 0])];
    const odd: [cell: number, mark: string, colour: string][] = [];
    cells.forEach(({ mean, nans, infinities }, index) => {
        if (nans + infinities > 0) return void odd.push(nans > 0 ? [index, "N", alarm] : [index, "∞", warning]);
        // The stops of .ramp, whose lightness only ever goes one way.
        const level = levelOf(mean, least, greatest);
        painter.fill(index, scale, Math.min(1, 0.1 + 1.5 * level));
        if (level > 0.6) painter.fill(index, foreground, 2 * (level - 0.6));
    });
    for (const [cell, , colour] of odd) painter.fill(cell, colour);
    const stride = Math.ceil(odd.length / MOST_BADGES);
    for (const badge of odd.filter((_, index) => index % stride === 0)) painter.mark(...badge);
}

interface Props {
    contents: BufferContents;
    npy: Uint8Array;
    rowLength: number | undefined;
}

export function HeatMap({ contents, npy, rowLength }: Props): VNode {
    const numbers = useMemo(() => readNumbers(npy, contents.shape), [contents]);
    const width = rowLength ? rowLength * numbers.components : naturalWidth(numbers);
    const heat = useMemo(() => heatCells(numbers, width), [numbers, width]);
    const paint = useCallback((painter: Painter) => paintHeat(painter, numbers, heat), [numbers, heat]);
    const { cells, columns, span, whole } = heat;
    const [picked, setPicked] = useState<{ cell: number; of: HeatCells }>();
    const pick = (cell: number): void => setPicked({ cell, of: heat });
    const cursor = useCursor(0, columns, cells.length, pick);
    const name = /^[\w.]+$/.test(contents.expression) ? contents.expression : `(${contents.expression})`;
    const goToNextNan = (): void => {
        const next = cells.findIndex(({ nans }, index) => nans > 0 && index > cursor.index);
        cursor.moveTo(next >= 0 ? next : cells.findIndex(({ nans }) => nans > 0));
    };
    const legend = (
        <>
            {whole.least !== undefined && whole.greatest !== undefined && (
                <Scale least={formatScalar(numbers, whole.least)} greatest={formatScalar(numbers, whole.greatest)} />
            )}
            {whole.nans === 0 ? (
                <span class="hint">no NaNs</span>
            ) : (
                <button class="plain" title="Go to the next NaN" onClick={goToNextNan}>
                    <span class="swatch suspect">N</span> {counted(whole.nans, "NaN")}
                </button>
            )}
            {whole.infinities > 0 && (
                <span>
                    <span class="swatch odd">∞</span> {formatNumber(whole.infinities)} infinite
                </span>
            )}
            <span class="hint">
                {numbers.shape.map(formatNumber).join(" × ")} × {contents.type}, in rows of{" "}
                {formatNumber(Math.min(numbers.data.length, width) / numbers.components)}
                {span[0] * span[1] > 1 && `; a cell is the mean of ${span[0]} × ${span[1]}`}
            </span>
        </>
    );
    const readout = describeCell(name, numbers, cells[cursor.index]!);
    const pickedCell = picked?.of === heat ? cells[picked.cell] : undefined;
    // Of the many values in one cell, the NaN or the largest is the one that has caught the eye.
    const scalar = pickedCell && (pickedCell.firstNan ?? pickedCell.greatest ?? pickedCell.first);
    return (
        <>
            <CellMap
                label="Buffer. Arrow keys move, and Enter picks a cell."
                count={cells.length}
                {...{ columns, cursor, paint, readout, legend, pick }}
            />
            {scalar !== undefined && (
                <button
                    title="Restarts the program if the write may be past"
                    onClick={() => send({ action: "stopAtWrite", index: Math.floor(scalar / numbers.components) })}
                >
                    Stop when {name + formatIndex(numbers, scalar)} is written
                </button>
            )}
        </>
    );
}
