// What the extension and the panel's page tell each other.
import type { Across, Block, Census, Coordinates, Diagnosis, Dumped, GpuThread } from "./protocol";

export type Reading<Value> =
    { state: "pending" } | { state: "ready"; value: Value } | { state: "failed"; message: string };

export const MOST_BUFFER_ELEMENTS = 1 << 22;

export interface BufferChoice {
    expression: string;
    /** An array of known size needs none. */
    count?: number;
    rowLength?: number;
}

export interface BufferContents extends Dumped {
    expression: string;
    /** Missing if the buffer is too large to be read unless the user asks. */
    npy?: Uint8Array;
}

/** What the user has asked to see. An empty `colourBy` means the source line. */
export interface Choices {
    colourBy: string;
    watches: string[];
    buffer: BufferChoice | null;
}

/** Every reading belongs to the present stop, focus and frame. Null means that it is not asked for. */
export interface PanelState {
    phase: "idle" | "running" | "stopped";
    choices: Choices;
    /** The selected frame, and so the Variables view, belongs to another thread than the focus. */
    showsOtherThread: boolean;
    /** Set while expressions are read in the function of an earlier focus, and not in that of the selected frame. */
    keptFunction: { name: string; selected: string } | null;
    focus: Reading<GpuThread> | null;
    diagnosis: Reading<Diagnosis> | null;
    kernels: Reading<Census[]> | null;
    block: Reading<Block> | null;
    colouring: Reading<Across> | null;
    watches: { expression: string; reading: Reading<Across> | null }[];
    buffer: Reading<BufferContents> | null;
    /** Why the last click did not move the focus. */
    refusal: string | null;
}

export const NO_CHOICES: Choices = { colourBy: "", watches: [], buffer: null };

export const IDLE: PanelState = {
    phase: "idle",
    choices: NO_CHOICES,
    showsOtherThread: false,
    keptFunction: null,
    focus: null,
    diagnosis: null,
    kernels: null,
    block: null,
    colouring: null,
    watches: [],
    buffer: null,
    refusal: null,
};

export type PanelAction =
    | { action: "ready" }
    | { action: "focus"; target: Coordinates }
    | { action: "choose"; choices: Partial<Choices> }
    | { action: "stopAtWrite"; index: number }
    | { action: "useSelectedFrame" };

export function valueOf<Value>(reading: Reading<Value> | null): Value | undefined {
    return reading?.state === "ready" ? reading.value : undefined;
}
