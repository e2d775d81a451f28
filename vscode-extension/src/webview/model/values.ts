import { contains, flatten } from "../../shared/geometry";
import type { Across } from "../../shared/protocol";

export type Oddity = "outlier" | "NaN" | "infinity" | "no value";

export const ODDITY_MARKS: Record<Oddity, string> = { outlier: "!", NaN: "N", infinity: "∞", "no value": "–" };

export interface ShownValue {
    text: string;
    oddity?: Oddity;
    /** From 0 to 1, for an ordinary number. */
    level?: number;
}

export interface ShownValues {
    /** By the thread's flat index in its block. */
    byThread: Map<number, ShownValue>;
    ends?: [least: string, greatest: string];
}

export function levelOf(value: number, least: number, greatest: number): number {
    // Halved, since the difference of two finite numbers may overflow.
    return greatest > least ? Math.min(1, Math.max(0, (value / 2 - least / 2) / (greatest / 2 - least / 2))) : 0.5;
}

/** Outliers are left out of the scale, in which one of them would make all other values look alike. */
export function showValues({ kernel, summary, values }: Across): ShownValues {
    const samples = values.map(({ thread, value, number, problem }) => {
        const index = flatten(thread, kernel.blockDim);
        let oddity: Oddity | undefined;
        if (problem !== undefined) oddity = "no value";
        else if (contains(summary.nans, index)) oddity = "NaN";
        else if (contains(summary.infinities, index)) oddity = "infinity";
        else if (contains(summary.outliers, index)) oddity = "outlier";
        return { index, text: problem ?? value ?? "", oddity, number: oddity ? NaN : (number ?? NaN) };
    });
    const ordinary = samples
        .filter(({ number }) => !Number.isNaN(number))
        .sort((one, other) => one.number - other.number);
    const [least, greatest] = [ordinary[0], ordinary.at(-1)];
    const byThread = new Map<number, ShownValue>();
    for (const { index, text, oddity, number } of samples) {
        const level =
            least && greatest && !Number.isNaN(number) ? levelOf(number, least.number, greatest.number) : undefined;
        byThread.set(index, { text, oddity, level });
    }
    return { byThread, ends: least && greatest && [least.text, greatest.text] };
}
