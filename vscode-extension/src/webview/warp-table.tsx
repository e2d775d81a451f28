import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { flatten, sameKernel, unflatten } from "../shared/geometry";
import type { Census, Diagnosis, GpuThread } from "../shared/protocol";
import { counted, formatNumber } from "../shared/wording";
import { moveFocus } from "./host";
import { type ColumnName, COLUMNS, filterRows, type Order, sortRows } from "./model/warp-columns";
import { type WarpRow, warpRows } from "./model/warp-rows";
import { Section } from "./parts";
import { useCursor } from "./use-cursor";

/** These two are the heights that panel.css gives to a row of .warps, and to the whole. */
const ROW_HEIGHT = 20;
const ROWS_IN_VIEW = 11;
/** A full GPU has thousands of warps, so only the rows in view and these few around them are in the page. */
const SPARE_ROWS = 10;
const NUMBER_COLUMNS = new Set<ColumnName>(["Warp", "Lanes"]);

interface Props {
    kernels: Census[];
    focus: GpuThread | undefined;
    diagnosis: Diagnosis | undefined;
    isOld: boolean;
}

function holds({ kernel, block, warp }: WarpRow, thread: GpuThread): boolean {
    return (
        sameKernel(kernel, thread) &&
        block === flatten(thread.block, kernel.gridDim) &&
        warp === Math.floor(flatten(thread.thread, kernel.blockDim) / kernel.warpSize)
    );
}

function focusWarp({ kernel: { device, kernel, gridDim, blockDim }, block, thread }: WarpRow): void {
    moveFocus({ device, kernel, block: unflatten(block, gridDim), thread: unflatten(thread, blockDim) });
}

function Heading({ column, order, sort }: { column: ColumnName; order?: Order; sort: (order: Order) => void }): VNode {
    const isSorted = order?.column === column;
    const isDescending = isSorted && order.isDescending;
    return (
        <th
            class={NUMBER_COLUMNS.has(column) ? undefined : "text"}
            aria-sort={isSorted ? (isDescending ? "descending" : "ascending") : undefined}
        >
            <button class="plain" onClick={() => sort({ column, isDescending: isSorted && !isDescending })}>
                {column}
                <span aria-hidden="true">{isSorted && (isDescending ? " ▾" : " ▴")}</span>
            </button>
        </th>
    );
}

/** Every resident warp of every running kernel. */
export function WarpTable({ kernels, focus, diagnosis, isOld }: Props): VNode {
    const [filter, setFilter] = useState("");
    const [order, setOrder] = useState<Order>();
    const all = useMemo(() => warpRows(kernels, diagnosis), [kernels, diagnosis]);
    const sorted = useMemo(() => (order ? sortRows(all.rows, order) : all.rows), [all, order]);
    const rows = useMemo(() => filterRows(sorted, filter), [sorted, filter]);
    const focusRow = useMemo(() => (focus ? rows.findIndex((row) => holds(row, focus)) : -1), [rows, focus]);
    const cursor = useCursor(Math.max(0, focusRow), 1, rows.length, (index) => rows[index] && focusWarp(rows[index]));

    const scroller = useRef<HTMLDivElement>(null);
    const [topRow, setTopRow] = useState(0);
    const scrollTo = (row: number): void => {
        scroller.current!.scrollTop = row * ROW_HEIGHT;
        setTopRow(Math.floor(scroller.current!.scrollTop / ROW_HEIGHT));
    };
    useLayoutEffect(() => {
        if (cursor.index < topRow || cursor.index >= topRow + ROWS_IN_VIEW - 1)
            scrollTo(cursor.index - Math.floor(ROWS_IN_VIEW / 2));
    }, [cursor.index]);
    // Whoever sorts or filters wants to see what now comes first.
    useLayoutEffect(() => {
        if (order || filter) scrollTo(0);
    }, [order, filter]);
    const first = Math.max(0, Math.min(topRow, rows.length - ROWS_IN_VIEW) - SPARE_ROWS);
    const end = Math.min(rows.length, first + ROWS_IN_VIEW + 2 * SPARE_ROWS);

    const columns = (Object.keys(COLUMNS) as ColumnName[]).filter((name) => name !== "Kernel" || kernels.length > 1);
    const total = `${all.isWhole ? "" : "the first "}${counted(all.rows.length, "warp")}`;
    const controls = (
        <>
            <span class="hint">{filter ? `${formatNumber(rows.length)} of ${total}` : total}</span>
            <input
                name="filter"
                aria-label="Filter the warps"
                placeholder="Filter: block 2 -k.cu:16"
                title="Words of the kernel, line or state, or block X,Y,Z, warp N or lanes N. A - before one leaves its warps out."
                spellcheck={false}
                onInput={({ currentTarget }) => setFilter(currentTarget.value)}
            />
        </>
    );
    return (
        <Section name="Warps" title="Warps" {...{ controls, isOld }}>
            <div
                class="scrolls warps"
                ref={scroller}
                onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_HEIGHT))}
            >
                <table
                    role="grid"
                    aria-label="Warps. Arrow keys move, and Enter focuses."
                    aria-rowcount={rows.length + 1}
                    aria-activedescendant={`warp-row-${cursor.index}`}
                    tabIndex={0}
                    onKeyDown={(event) => event.target === event.currentTarget && cursor.onKeyDown(event)}
                >
                    <thead>
                        <tr aria-rowindex={1}>
                            <th aria-label="Marks" />
                            {columns.map((column) => (
                                <Heading key={column} {...{ column, order }} sort={setOrder} />
                            ))}
                        </tr>
                    </thead>
                    <tbody>
                        <tr aria-hidden="true" style={{ height: `${first * ROW_HEIGHT}px` }} />
                        {rows.slice(first, end).map((row, offset) => (
                            <tr
                                key={first + offset}
                                id={`warp-row-${first + offset}`}
                                class={first + offset === cursor.index ? "cursor" : undefined}
                                aria-rowindex={first + offset + 2}
                                aria-selected={first + offset === focusRow}
                                onClick={() => focusWarp(row)}
                            >
                                <th>{row.isSuspect && <span class="swatch suspect">✕</span>}</th>
                                {columns.map((column) => (
                                    <td class={NUMBER_COLUMNS.has(column) ? undefined : "text"}>
                                        {COLUMNS[column].text(row)}
                                    </td>
                                ))}
                            </tr>
                        ))}
                        <tr aria-hidden="true" style={{ height: `${(rows.length - end) * ROW_HEIGHT}px` }} />
                    </tbody>
                </table>
            </div>
        </Section>
    );
}
