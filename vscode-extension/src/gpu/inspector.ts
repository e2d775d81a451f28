import {
    type Choices,
    IDLE,
    MOST_BUFFER_ELEMENTS,
    type PanelState,
    type Reading,
    valueOf,
} from "../shared/panel-state";
import { type Across, type Ask, type Census, type Coordinates, FOCUS_THREAD_ID, type Unit } from "../shared/protocol";
import { isNotRecorded, messageOf } from "../shared/wording";
import { ChosenFunction } from "./chosen-function";
import { readBuffer } from "./read-buffer";
import { PENDING, type Question, ReadingQueue } from "./reading-queue";
import { RunState } from "./run-state";

/** A larger buffer would slow every step, so it is read only when the user asks. */
const MOST_ELEMENTS_READ_UNASKED = 1 << 16;
const STOPS_TO_EXPLAIN = new Set(["exception", "pause", "entry"]);
const MOST_FRAMES_SEARCHED = 64;

type Read = <Value>(question: Question<Value>) => Reading<Value>;

/** What is on the screen, and so worth reading. */
export interface Interest {
    choices: Choices;
    showsPanel: boolean;
    showsThreadCounts: boolean;
    selectedFrame: { threadId: number; frameId: number } | undefined;
}

interface FrameToRead {
    threadId: number;
    frameId: number;
    keptFunction?: PanelState["keptFunction"];
}

/** Decides what to read from one session, and gives only what is true of it now. */
export class Inspector {
    readonly run = new RunState();
    private readonly queue: ReadingQueue;
    private readonly chosenFunction = new ChosenFunction();
    private refusal: { message: string; at: string } | undefined;
    private shownBuffer: { expression: string; count?: number; frameId?: number } | undefined;
    private bufferRequest = { serial: 0, at: "" };

    constructor(
        readonly ask: Ask,
        private readonly onChange: () => void,
    ) {
        this.queue = new ReadingQueue(onChange);
    }

    /** Also starts to read what is missing. */
    inspect(interest: Interest): PanelState {
        const questions: Question<unknown>[] = [];
        const state = this.describe(interest, (question) => {
            questions.push(question);
            return this.queue.reading(question);
        });
        this.queue.want(questions);
        return state;
    }

    async moveFocus(target: Coordinates): Promise<void> {
        const at = this.focusKey();
        this.refusal = undefined;
        try {
            await this.ask("gpu/focus", target);
        } catch (error) {
            this.refusal = { message: messageOf(error), at };
        } finally {
            this.onChange();
        }
    }

    /** Runs to the thread that writes one element of the buffer on show, from the start if that write may be past. */
    async stopAtWrite(index: number, restart: () => PromiseLike<unknown>): Promise<void> {
        if (!this.shownBuffer || this.run.stopReason === undefined)
            throw new Error("Stop the program, and read the buffer again.");
        const { needsRestart } = await this.ask("gpu/watch", { ...this.shownBuffer, index });
        await (needsRestart ? restart() : this.ask("gpu/continue", {}));
    }

    useSelectedFrame(): void {
        this.chosenFunction.forget();
        this.onChange();
    }

    requestBuffer(interest: Interest): void {
        this.bufferRequest = { serial: this.bufferRequest.serial + 1, at: this.valuesKey(interest) };
    }

    private describe(interest: Interest, read: Read): PanelState {
        const { run, ask } = this;
        const { choices, showsPanel } = interest;
        const watches = choices.watches.map((expression) => ({ expression, reading: null }));
        const state: PanelState = { ...IDLE, choices, watches };
        if (run.stopReason === undefined) return { ...state, phase: run.hasEnded ? "idle" : "running" };

        state.phase = "stopped";
        state.refusal = this.refusal?.at === this.focusKey() ? this.refusal.message : null;
        const afterEditor = <Value>(key: string, question: () => Promise<Value>): Reading<Value> =>
            run.hasShownStop ? read({ key, ask: question }) : PENDING;
        // At a stop on the host, asking for the focus would create one.
        if (run.hasFocus) state.focus = afterEditor(`focus ${this.focusKey()}`, () => ask("gpu/focus", {}));
        if (showsPanel && STOPS_TO_EXPLAIN.has(run.stopReason))
            state.diagnosis = afterEditor(`why ${run.versions.stop}`, () => ask("gpu/why", {}));
        if (showsPanel || interest.showsThreadCounts)
            state.kernels = afterEditor(`where ${run.versions.stop}`, () => this.takeCensus());
        // The selection is followed while the panel is hidden too, so that a click in Call Stack is not missed.
        const frame = this.frameToRead(interest, read);
        if (!showsPanel) return state;

        state.keptFunction = frame?.keptFunction ?? null;
        const inFrame = <Value>(key: string, question: () => Promise<Value>): Reading<Value> =>
            frame ? read({ key: `${this.valuesKey(interest)} ${frame.frameId} ${key}`, ask: question }) : PENDING;
        if (run.hasFocus) {
            state.showsOtherThread = frame !== undefined && frame.threadId !== FOCUS_THREAD_ID;
            // Another thread's frame would give the values of another block than the one that is drawn.
            const frameId = state.showsOtherThread ? undefined : frame?.frameId;
            const across = (expression: string, unit: Unit): Reading<Across> =>
                inFrame(`${unit} ${expression}`, () => ask("gpu/across", { expression, unit, frameId }));
            state.block = afterEditor(`warps ${this.focusKey()}`, () => ask("gpu/warps", {}));
            if (choices.colourBy) state.colouring = across(choices.colourBy, "block");
            state.watches = choices.watches.map((expression) => ({ expression, reading: across(expression, "warp") }));
        }
        const { buffer } = choices;
        const isAskedFor = this.bufferRequest.at === this.valuesKey(interest);
        const limit = isAskedFor ? MOST_BUFFER_ELEMENTS : MOST_ELEMENTS_READ_UNASKED;
        if (buffer && (buffer.count ?? 0) <= limit) {
            const key = `buffer ${this.bufferRequest.serial} ${buffer.count} ${buffer.expression}`;
            state.buffer = inFrame(key, () => readBuffer(ask, buffer, limit, frame?.frameId));
            this.shownBuffer = { expression: buffer.expression, count: buffer.count, frameId: frame?.frameId };
        }
        return state;
    }

    /** The selected frame, or after a move of the focus the frame of the function that was selected before it. */
    private frameToRead({ selectedFrame, showsPanel, choices }: Interest, read: Read): FrameToRead | undefined {
        const selected = selectedFrame && this.run.liveFrame(selectedFrame.frameId);
        if (!selected) return undefined;
        const { threadId, frameId } = selectedFrame;
        if (threadId !== FOCUS_THREAD_ID) return { threadId, frameId };
        const name = this.chosenFunction.follow(selected, this.run.versions);
        const hasExpressions = choices.colourBy !== "" || choices.watches.length > 0 || choices.buffer !== null;
        // With nothing to keep, the first expression should be read where the user sees the variables.
        if (!hasExpressions) this.chosenFunction.forget();
        if (name === selected.name || !hasExpressions || !showsPanel) return { threadId, frameId };
        const stack = read({
            key: `stack ${this.focusKey()}`,
            ask: () => this.ask("stackTrace", { threadId, levels: MOST_FRAMES_SEARCHED }),
        });
        if (stack.state === "pending") return undefined;
        const kept = valueOf(stack)?.stackFrames.find((frame) => frame.name === name);
        return kept
            ? { threadId, frameId: kept.id, keptFunction: { name, selected: selected.name } }
            : { threadId, frameId };
    }

    private async takeCensus(): Promise<Census[]> {
        try {
            return (await this.ask("gpu/where", {})).kernels;
        } catch (error) {
            // A recording may know which blocks were resident, and not where their threads were.
            if (!isNotRecorded(messageOf(error))) throw error;
            return (await this.ask("gpu/kernels", {})).kernels;
        }
    }

    private focusKey(): string {
        return `${this.run.versions.stop}.${this.run.versions.focus}`;
    }

    private valuesKey({ selectedFrame }: Interest): string {
        return `${this.focusKey()}.${this.run.versions.memory}.${selectedFrame?.frameId}`;
    }
}
