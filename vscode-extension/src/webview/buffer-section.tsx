import type { VNode } from "preact";
import { MOST_BUFFER_ELEMENTS, type PanelState, valueOf } from "../shared/panel-state";
import { HeatMap } from "./heat-map";
import { choose } from "./host";
import { Failure, Field, fieldOf, onSubmit, Section, useLastValue } from "./parts";

function hintFor({ buffer, choices, phase }: PanelState): string | undefined {
    if (buffer?.state === "failed" || valueOf(buffer)?.npy) return undefined;
    if (buffer?.state === "pending") return "Reading…";
    if (!choices.buffer) return "Name an array, or a pointer and a count, to see it as a heat map.";
    return phase === "stopped"
        ? "So large a buffer is read only when you press Read."
        : "It is read when the program stops.";
}

function read(form: HTMLFormElement): void {
    const expression = fieldOf(form, "expression");
    const [count, rowLength] = ["count", "row"].map((name) => Number(fieldOf(form, name)) || undefined);
    choose({ buffer: expression ? { expression, count, rowLength } : null });
}

export function BufferSection({ state }: { state: PanelState }): VNode {
    const { buffer, choices, phase } = state;
    const { value: contents, isOld } = useLastValue(buffer, phase === "running");
    const controls = (
        <form onSubmit={onSubmit(read)}>
            <Field
                name="expression"
                aria-label="Array or pointer"
                placeholder="Array or pointer"
                chosen={choices.buffer?.expression}
            />
            <Field
                name="count"
                aria-label="Elements, unless it is an array of known size"
                placeholder="Count"
                type="number"
                min={1}
                max={MOST_BUFFER_ELEMENTS}
                chosen={choices.buffer?.count}
            />
            <Field
                name="row"
                aria-label="Elements in a row"
                placeholder="Row"
                type="number"
                min={1}
                chosen={choices.buffer?.rowLength}
            />
            <button>Read</button>
        </form>
    );
    const npy = contents?.expression === choices.buffer?.expression ? contents?.npy : undefined;
    const hint = npy ? undefined : hintFor(state);
    return (
        <Section name="Buffer" title="Buffer" controls={controls} isOld={isOld && npy !== undefined}>
            {hint && <p class="hint">{hint}</p>}
            {buffer?.state === "failed" && <Failure message={buffer.message} />}
            {contents && npy && <HeatMap {...{ contents, npy }} rowLength={choices.buffer?.rowLength} />}
        </Section>
    );
}
