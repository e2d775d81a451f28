const PAGE_ROWS = 8;

/** Where a key takes the cursor among cells in rows, or undefined for a key that is not ours. */
export function moveCursor(key: string, index: number, columns: number, count: number): number | undefined {
    const column = index % columns;
    const steps: Record<string, number> = {
        ArrowLeft: -1,
        ArrowRight: 1,
        ArrowUp: index < columns ? 0 : -columns,
        ArrowDown: index - column + columns >= count ? 0 : columns,
        PageUp: -columns * Math.min(PAGE_ROWS, (index - column) / columns),
        PageDown: columns * Math.min(PAGE_ROWS, Math.floor((count - 1 - index) / columns)),
        Home: -column,
        End: columns - 1 - column,
    };
    const step = steps[key];
    return step === undefined ? undefined : Math.max(0, Math.min(count - 1, index + step));
}
