import { useEffect, useState } from "preact/hooks";
import { moveCursor } from "./model/cursor";

export interface Cursor {
    index: number;
    moveTo: (index: number) => void;
    onKeyDown: (event: KeyboardEvent) => void;
}

/** The cell that the pointer or the keys are on. It goes back to `home` when that moves. */
export function useCursor(
    home: number,
    columns: number,
    count: number,
    pick?: (index: number, byKeyboard: boolean) => void,
): Cursor {
    const [moved, moveTo] = useState<number>();
    useEffect(() => moveTo(undefined), [home, count]);
    const index = Math.min(moved ?? home, count - 1);
    const onKeyDown = (event: KeyboardEvent): void => {
        if (event.ctrlKey || event.altKey || event.metaKey) return;
        const next = moveCursor(event.key, index, columns, count);
        if (next !== undefined) moveTo(next);
        else if (event.key === "Enter" || event.key === " ") pick?.(index, true);
        else return;
        event.preventDefault();
    };
    return { index, moveTo, onKeyDown };
}
