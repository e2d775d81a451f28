import type { Theme } from "./theme";

export const SMALLEST_MARK = 11;
const SMALLEST_LETTERED_CELL = 14;
const MOST_OVERSIZED_MARKS = 32;

/** Draws square cells, which are numbered row by row. */
export class Painter {
    private readonly inner: number;

    constructor(
        private readonly canvas: CanvasRenderingContext2D,
        readonly theme: Theme,
        private readonly columns: number,
        private readonly size: number,
    ) {
        this.inner = size - (size >= 14 ? 2 : size >= 4 ? 1 : 0);
        canvas.textAlign = "center";
        canvas.textBaseline = "middle";
    }

    fill(cell: number, colour: string, opacity = 1): void {
        this.canvas.globalAlpha = opacity;
        this.canvas.fillStyle = colour;
        this.canvas.fillRect(...this.cornerOf(cell), this.inner, this.inner);
        this.canvas.globalAlpha = 1;
    }

    dot(cell: number): void {
        const [x, y] = this.centreOf(cell);
        const side = this.size >= 8 ? 2 : 1;
        this.canvas.fillStyle = this.theme.faint;
        this.canvas.fillRect(Math.floor(x - side / 2), Math.floor(y - side / 2), side, side);
    }

    letter(cell: number, text: string): void {
        if (this.size < SMALLEST_LETTERED_CELL) return;
        this.canvas.font = `11px ${this.theme.font}`;
        this.canvas.fillStyle = this.theme.foreground;
        this.canvas.fillText(text, ...this.centreOf(cell));
    }

    foldCorner(cell: number): void {
        const [x, y] = this.cornerOf(cell).map((start) => start + this.inner) as [number, number];
        const side = Math.ceil(this.inner * 0.4);
        this.canvas.fillStyle = this.theme.foreground;
        // So small a triangle would be a blur, and thousands of them are slow.
        if (side < 4) return this.canvas.fillRect(x - side, y - side, side, side);
        this.canvas.beginPath();
        this.canvas.moveTo(x, y);
        this.canvas.lineTo(x - side, y);
        this.canvas.lineTo(x, y - side);
        this.canvas.fill();
    }

    /** A badge that can be read however small its cell is. */
    mark(cell: number, text: string, colour: string): void {
        const [x, y] = this.centreOf(cell);
        const side = Math.max(SMALLEST_MARK, Math.min(this.inner, 16));
        this.canvas.fillStyle = colour;
        this.canvas.fillRect(x - side / 2, y - side / 2, side, side);
        this.canvas.font = `bold ${Math.min(side - 1, 12)}px ${this.theme.font}`;
        this.canvas.fillStyle = this.theme.background;
        this.canvas.fillText(text, x, y + 1);
    }

    /** Badges on many small cells would hide each other and their neighbours, so those cells are only filled. */
    markAll(cells: number[], text: string, colour: string): void {
        const isCrowded = this.size < SMALLEST_MARK && cells.length > MOST_OVERSIZED_MARKS;
        if (isCrowded) for (const cell of cells) this.fill(cell, colour);
        for (const cell of isCrowded ? cells.slice(0, 1) : cells) this.mark(cell, text, colour);
    }

    private cornerOf(cell: number): [number, number] {
        return [(cell % this.columns) * this.size, Math.floor(cell / this.columns) * this.size];
    }

    private centreOf(cell: number): [number, number] {
        const [x, y] = this.cornerOf(cell);
        return [x + this.inner / 2, y + this.inner / 2];
    }
}
