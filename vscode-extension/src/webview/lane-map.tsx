import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { contains, flatten, sameDim3, sameKernel } from "../shared/geometry";
import type { Across, Block, Diagnosis, GpuThread, Lane } from "../shared/protocol";
import { formatDim3, formatPlace } from "../shared/wording";
import { moveFocus } from "./host";
import { placeKey, type Tagger } from "./model/places";
import { labelsOf, suspectsIn, suspectsOfBlock } from "./model/suspects";
import { type Oddity, ODDITY_MARKS, showValues, type ShownValue, type ShownValues } from "./model/values";
import { Scale, Swatch } from "./parts";
import { useCursor } from "./use-cursor";
import { useWidth } from "./use-width";

const LANES_PER_LABEL = 4;
/** These two are the least widths of .warp's columns in panel.css, with their gaps. */
const LABEL_WIDTH = 52;
const NARROWEST_LANE = 11;
const FEWEST_LANES_PER_LINE = 8;

/** A warp that does not fit is folded in halves, so that no lane is out of sight to the right. */
function lanesPerLine(warpSize: number, room: number): number {
    let lanes = warpSize;
    while (room > 0 && lanes > FEWEST_LANES_PER_LINE && LABEL_WIDTH + lanes * NARROWEST_LANE > room) lanes /= 2;
    return lanes;
}

/** Scrolls only the map, since the user may be at work further down the page. */
function scrollToLane(scroller: HTMLElement, lane: HTMLElement | null): void {
    if (!lane) return;
    const top = lane.offsetTop - scroller.scrollTop;
    if (top < 0 || top + lane.offsetHeight > scroller.clientHeight)
        scroller.scrollTop = lane.offsetTop - scroller.clientHeight / 2;
}

interface Props {
    block: Block;
    focus: GpuThread | undefined;
    diagnosis: Diagnosis | undefined;
    tagOf: Tagger;
    /** Empty to colour by source line. */
    expression: string;
    across: Across | undefined;
}

interface Look {
    classes: string;
    mark: string;
    level?: number;
}

function lookOfValue(value: ShownValue | undefined): Look {
    if (value?.oddity)
        return { classes: value.oddity === "no value" ? "blank" : "odd", mark: ODDITY_MARKS[value.oddity] };
    if (value?.level !== undefined) return { classes: "level", mark: "", level: value.level };
    return { classes: "blank", mark: value ? "…" : "" };
}

function ValueLegend({ across, values }: { across: Across; values: ShownValues }): VNode {
    const oddities = new Set([...values.byThread.values()].map(({ oddity }) => oddity));
    const entry = (oddity: Oddity): VNode => {
        const { classes, mark } = lookOfValue({ text: "", oddity });
        return (
            <span key={oddity}>
                <span class={`swatch ${classes}`}>{mark}</span> {oddity}
            </span>
        );
    };
    return (
        <>
            <span>
                In <code>{across.function}</code>: <code>{across.summary.text || "no ordinary value"}</code>
            </span>
            {values.ends && <Scale least={values.ends[0]} greatest={values.ends[1]} />}
            {(Object.keys(ODDITY_MARKS) as Oddity[]).filter((oddity) => oddities.has(oddity)).map(entry)}
        </>
    );
}

/** The block as one row for each warp, and one column for each lane. */
export function LaneMap({ block, focus, diagnosis, tagOf, expression, across }: Props): VNode {
    const { device, kernel, warpSize, blockDim, gridDim } = block.kernel;
    const lanes = useMemo(() => block.warps.flatMap((warp) => warp.lanes), [block]);
    const values = useMemo(() => across && showValues(across), [across]);
    const isFocusHere = focus && sameKernel(focus, block.kernel) && sameDim3(focus.block, block.block);
    const focusIndex = isFocusHere ? flatten(focus.thread, blockDim) : undefined;
    const suspects = useMemo(
        () => suspectsOfBlock(suspectsIn(block.kernel, diagnosis), flatten(block.block, gridDim)),
        [block, diagnosis],
    );
    const suspicionOf = (index: number): string | undefined =>
        suspects.find(({ threads }) => contains(threads, index))?.label;
    const scroller = useRef<HTMLDivElement>(null);
    const columns = lanesPerLine(warpSize, useWidth(scroller));
    useLayoutEffect(
        () => scrollToLane(scroller.current!, scroller.current!.querySelector(".focused")),
        [focusIndex, columns],
    );

    const pick = (index: number): void =>
        moveFocus({ device, kernel, block: block.block, thread: lanes[index]?.thread });
    const cursor = useCursor(focusIndex ?? 0, columns, lanes.length, pick);
    const table = useRef<HTMLDivElement>(null);
    useEffect(() => {
        if (table.current?.matches(":focus-visible"))
            table.current.querySelector(".cursor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }, [cursor.index]);

    const describe = (lane: Lane, index: number): string => {
        const value = values?.byThread.get(index);
        const facts = [lane.state === "exited" ? "exited" : `${lane.state} at ${formatPlace(lane)}`];
        if (value)
            facts.push(value.oddity === "no value" ? `${expression}: ${value.text}` : `${expression} = ${value.text}`);
        if (value?.oddity === "outlier") facts.push("an outlier");
        const suspicion = suspicionOf(index);
        if (suspicion) facts.push(suspicion);
        return `Warp ${Math.floor(index / warpSize)} lane ${index % warpSize}, thread ${formatDim3(lane.thread)}: ${facts.join("; ")}`;
    };
    const lookOf = (lane: Lane, index: number): Look => {
        if (lane.state === "exited") return { classes: "exited", mark: "·" };
        if (expression) return lookOfValue(values?.byThread.get(index));
        const { colour, letter } = tagOf(lane);
        return { classes: `place-${colour}`, mark: letter };
    };
    const cell = (lane: Lane, cursorIndex: number | undefined): VNode => {
        const index = flatten(lane.thread, blockDim);
        const { classes, mark, level } = lookOf(lane, index);
        const isSuspect = suspicionOf(index) !== undefined;
        const flags = [
            lane.state === "divergent" && "divergent",
            isSuspect && "suspect",
            index === focusIndex && "focused",
        ];
        return (
            <div
                role="gridcell"
                id={`lane-${index}`}
                class={["lane", classes, ...flags, index === cursorIndex && "cursor"].filter(Boolean).join(" ")}
                style={{ "--level": level ?? 0 }}
                aria-label={describe(lane, index)}
                aria-selected={index === focusIndex}
                onMouseEnter={() => cursor.moveTo(index)}
                onClick={() => pick(index)}
            >
                {isSuspect ? "✕" : mark}
            </div>
        );
    };

    const row = (warp: Block["warps"][number], cursorIndex?: number): VNode => (
        <div class="warp" role="row" key={warp.warp}>
            <div class="axis" role="rowheader">
                warp {warp.warp}
            </div>
            {warp.lanes.map((lane) => cell(lane, cursorIndex))}
        </div>
    );
    // A move of the cursor then draws its own row again, and not a thousand lanes.
    const rows = useMemo(
        () => block.warps.map((warp) => row(warp)),
        [block, focusIndex, diagnosis, tagOf, expression, values],
    );
    const cursorWarp = Math.floor(cursor.index / warpSize);

    const places = useMemo(
        () => new Map(lanes.filter(({ state }) => state !== "exited").map((lane) => [placeKey(lane), lane])),
        [lanes],
    );
    const underCursor = lanes[cursor.index];
    return (
        <>
            <div class="scrolls lane-scroller" ref={scroller}>
                <div
                    ref={table}
                    class="lanes"
                    role="grid"
                    aria-label="Warps by lanes. Arrow keys move, and Enter focuses."
                    aria-activedescendant={`lane-${cursor.index}`}
                    tabIndex={0}
                    style={{ "--lanes": columns, "--lines": warpSize / columns }}
                    onKeyDown={cursor.onKeyDown}
                    onMouseLeave={() => cursor.moveTo(focusIndex ?? 0)}
                >
                    <div class="warp" aria-hidden="true">
                        <div class="axis">lane</div>
                        {Array.from({ length: columns }, (_, lane) => (
                            <div class="axis top">{lane % LANES_PER_LABEL === 0 ? lane : ""}</div>
                        ))}
                    </div>
                    {rows.map((kept, warp) => (warp === cursorWarp ? row(block.warps[warp]!, cursor.index) : kept))}
                </div>
            </div>
            <div class="legend">
                {across && values && <ValueLegend across={across} values={values} />}
                {expression === "" &&
                    [...places]
                        .sort(([one], [other]) => (one < other ? -1 : 1))
                        .map(([key, lane]) => (
                            <span key={key}>
                                <Swatch tag={tagOf(lane)} /> {formatPlace(lane)}
                            </span>
                        ))}
                {labelsOf(suspects).map((label) => (
                    <span key={label}>
                        <span class="swatch suspect">✕</span> {label}
                    </span>
                ))}
                {lanes.some(({ state }) => state === "divergent") && (
                    <span>
                        <span class="swatch blank divergent" /> waits in another branch
                    </span>
                )}
                {lanes.some(({ state }) => state === "exited") && <span class="hint">· exited</span>}
            </div>
            <p class="readout">{underCursor && describe(underCursor, cursor.index)}</p>
        </>
    );
}
