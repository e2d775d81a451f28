import type { VNode } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { flatten, sameKernel, sizeOf, unflatten, volume } from "../shared/geometry";
import type { Census, Diagnosis, Gathering, GpuThread } from "../shared/protocol";
import { counted, formatDim3, formatNumber, formatPlace } from "../shared/wording";
import { CellMap } from "./cell-map";
import { moveFocus } from "./host";
import { cellOfBlock, firstThreadAt, type GridCell, gridCells, suspectCells, threadInCell } from "./model/grid-cells";
import { placeKey, type Tagger } from "./model/places";
import { suspectsIn } from "./model/suspects";
import type { Painter } from "./painter";
import { Section, Swatch } from "./parts";
import { useCursor } from "./use-cursor";

const MOST_PLACES_READ_OUT = 3;
const PLACE_OPACITY = 0.5;

interface Props {
    census: Census;
    focus: GpuThread | undefined;
    diagnosis: Diagnosis | undefined;
    tagOf: Tagger;
    isOld: boolean;
}

function nameBlocks({ gridDim }: Census, first: number, last: number): string {
    const name = (block: number): string => formatDim3(unflatten(block, gridDim));
    return first === last ? `Block ${name(first)}` : `Blocks ${name(first)} to ${name(last)}`;
}

function describeCell(census: Census, { firstBlock, lastBlock, isResident, places }: GridCell): string {
    const parts = places
        .slice(0, MOST_PLACES_READ_OUT)
        .map(({ place, threadCount }) => `${counted(threadCount, "thread")} at ${formatPlace(place)}`);
    if (places.length > parts.length) parts.push(`and ${counted(places.length - parts.length, "more line")}`);
    return `${nameBlocks(census, firstBlock, lastBlock)}: ${parts.join(", ") || (isResident ? "resident" : "not resident")}`;
}

function paintCell(
    painter: Painter,
    index: number,
    { isResident, places }: GridCell,
    tagOf: Tagger,
    singledOut: string | undefined,
): void {
    const shown = singledOut === undefined ? places[0] : places.find(({ place }) => placeKey(place) === singledOut);
    if (!isResident) return painter.dot(index);
    if (!shown) return painter.fill(index, painter.theme.faint, singledOut === undefined ? PLACE_OPACITY : 0.12);
    const { letter, colour } = tagOf(shown.place);
    painter.fill(index, painter.theme.places[colour] ?? painter.theme.faint, PLACE_OPACITY);
    painter.letter(index, letter);
    if (places.length > 1) painter.foldCorner(index);
}

export function GridMap({ census, focus: anyFocus, diagnosis, tagOf, isOld }: Props): VNode {
    const grid = useMemo(() => gridCells(census), [census]);
    const [pointedAt, pointAt] = useState<string>();
    const singledOut = census.places?.some((place) => placeKey(place) === pointedAt) ? pointedAt : undefined;
    const focus = anyFocus && sameKernel(anyFocus, census) ? anyFocus : undefined;
    const focusCell = focus && cellOfBlock(grid, flatten(focus.block, census.gridDim));
    const suspects = useMemo(() => suspectsIn(census, diagnosis), [census, diagnosis]);
    const marks = useMemo(() => suspectCells(grid, suspects), [grid, suspects]);

    const pick = (index: number): void => moveFocus(threadInCell(census, grid.cells[index]!, focus));
    const cursor = useCursor(focusCell ?? 0, grid.columns, grid.cells.length, pick);
    const paint = useCallback(
        (painter: Painter) => {
            grid.cells.forEach((cell, index) => paintCell(painter, index, cell, tagOf, singledOut));
            painter.markAll([...marks.keys()], "✕", painter.theme.alarm);
        },
        [grid, tagOf, singledOut, marks],
    );
    const legendEntry = (place: Gathering): VNode => (
        <button
            key={placeKey(place)}
            class="plain"
            title="Focus the first thread here"
            onClick={() => moveFocus(firstThreadAt(census, place))}
            onMouseEnter={() => pointAt(placeKey(place))}
            onFocus={() => pointAt(placeKey(place))}
            onMouseLeave={() => pointAt(undefined)}
            onBlur={() => pointAt(undefined)}
        >
            <Swatch tag={tagOf(place)} /> {formatPlace(place)}{" "}
            <span class="hint">({counted(place.threadCount, "thread")})</span>
        </button>
    );

    const total = volume(census.gridDim);
    const facts = [`${formatNumber(sizeOf(census.residentBlocks))} of ${counted(total, "block")} resident`];
    if (census.threadCount !== undefined) facts.push(counted(census.threadCount, "thread"));
    const shape = `${census.shortName}<<<${formatDim3(census.gridDim)}, ${formatDim3(census.blockDim)}>>>`;
    const legend = (
        <>
            {census.places?.toSorted((one, other) => (placeKey(one) < placeKey(other) ? -1 : 1)).map(legendEntry)}
            {!census.places && <span class="hint">The threads' lines were not recorded.</span>}
            {grid.cells.some(({ places }) => places.length > 1) && <span class="hint">◢ at several lines</span>}
            {grid.cells.some(({ isResident }) => !isResident) && <span class="hint">· not resident</span>}
            {grid.lastBlock - grid.firstBlock + 1 < total && (
                <span class="hint">
                    {nameBlocks(census, grid.firstBlock, grid.lastBlock)} drawn; no other is resident.
                </span>
            )}
            {grid.blocksPerCell > 1 && <span class="hint">{counted(grid.blocksPerCell, "block")} to a cell</span>}
        </>
    );
    return (
        <Section
            name={`Grid of ${census.shortName}`}
            title={<code title={`Kernel ${census.kernel} on device ${census.device}: ${census.name}`}>{shape}</code>}
            controls={<span class="hint">{facts.join(", ")}</span>}
            isOld={isOld}
        >
            <CellMap
                label="Blocks. Arrow keys move, and Enter focuses."
                columns={grid.columns}
                count={grid.cells.length}
                readout={
                    describeCell(census, grid.cells[cursor.index]!) +
                    (marks.has(cursor.index) ? `; ✕ ${marks.get(cursor.index)}` : "")
                }
                {...{ cursor, focusCell, paint, pick, legend }}
            />
        </Section>
    );
}
