import type { ComponentChildren, CSSProperties, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Painter, SMALLEST_MARK } from "./painter";
import { useTheme } from "./theme";
import type { Cursor } from "./use-cursor";
import { useWidth } from "./use-width";

const LARGEST_CELL = 32;
const TALLEST_MAP = 260;
/** Room for the marks of the outer cells. */
const MARGIN = 8;

interface Props {
    label: string;
    columns: number;
    count: number;
    cursor: Cursor;
    focusCell?: number;
    /** Called again only when it is another function. */
    paint: (painter: Painter) => void;
    readout: string;
    legend: ComponentChildren;
    pick?: (cell: number) => void;
}

/** Thousands of cells on one canvas. The cursor lies over it, so that moving it draws nothing. */
export function CellMap({ label, columns, count, cursor, focusCell, paint, readout, legend, pick }: Props): VNode {
    const frame = useRef<HTMLDivElement>(null);
    const canvas = useRef<HTMLCanvasElement>(null);
    const room = useWidth(frame);
    const theme = useTheme();
    const rows = Math.ceil(count / columns);
    const size = Math.max(1, Math.floor(Math.min(LARGEST_CELL, (room - 2 * MARGIN) / columns, TALLEST_MAP / rows)));
    const [width, height] = [columns * size + 2 * MARGIN, rows * size + 2 * MARGIN];

    useLayoutEffect(() => {
        const context = canvas.current?.getContext("2d");
        if (!context || room === 0) return;
        context.canvas.width = width * devicePixelRatio;
        context.canvas.height = height * devicePixelRatio;
        context.scale(devicePixelRatio, devicePixelRatio);
        context.translate(MARGIN, MARGIN);
        paint(new Painter(context, theme, columns, size));
    }, [paint, theme, columns, size, height, room === 0]);

    const withCellUnder = (event: MouseEvent, act: (cell: number) => void): void => {
        const [column, row] = [
            Math.floor((event.offsetX - MARGIN) / size),
            Math.floor((event.offsetY - MARGIN) / size),
        ];
        if (column >= 0 && column < columns && row >= 0 && row * columns + column < count) act(row * columns + column);
    };
    const boxAround = (cell: number, side: number): CSSProperties => {
        const start = MARGIN + (size - side) / 2 - (size > SMALLEST_MARK ? 1 : 0.5);
        const [left, top] = [start + (cell % columns) * size, start + Math.floor(cell / columns) * size];
        return { left: `${left}px`, top: `${top}px`, width: `${side}px`, height: `${side}px` };
    };
    return (
        <div ref={frame}>
            <div class="cell-map" role="application" aria-label={label} tabIndex={0} onKeyDown={cursor.onKeyDown}>
                <canvas
                    ref={canvas}
                    class={pick && "pickable"}
                    style={{ width: `${width}px`, height: `${height}px` }}
                    onMouseMove={(event) => withCellUnder(event, cursor.moveTo)}
                    onClick={(event) => withCellUnder(event, (cell) => pick?.(cell))}
                />
                {focusCell !== undefined && (
                    <div class="box focused" style={boxAround(focusCell, Math.max(size, SMALLEST_MARK))} />
                )}
                <div class="box cursor" style={boxAround(cursor.index, size)} />
            </div>
            <div class="legend">{legend}</div>
            <p class="readout" aria-live="polite">
                {readout}
            </p>
        </div>
    );
}
