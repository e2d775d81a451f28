import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { MOST_BUFFER_ELEMENTS, type PanelState } from "../shared/panel-state";
import { HeatMap } from "./heat-map";
import { choose } from "./host";
import { Failure, fieldOf, onSubmit, Section } from "./parts";

function hintFor({ buffer, choices, phase }: PanelState): string | undefined {
    if (buffer) return buffer.state === "pending" ? "Reading…" : undefined;
    if (!choices.buffer) return "Name a pointer or an array to see it as a heat map.";
    return phase === "stopped"
        ? "So large a buffer is read only when you press Read."
        : "It is read when the program stops.";
}

export function BufferSection({ state }: { state: PanelState }): VNode {
    const { buffer, choices } = state;
    const [rowLength, setRowLength] = useState<number>();
    const read = (form: HTMLFormElement): void => {
        const expression = fieldOf(form, "expression");
        setRowLength(Number(fieldOf(form, "row")) || undefined);
        choose({ buffer: expression ? { expression, count: Number(fieldOf(form, "count")) } : null });
    };
    const controls = (
        <form onSubmit={onSubmit(read)}>
            <input
                name="expression"
                aria-label="Pointer or array"
                placeholder="Pointer"
                defaultValue={choices.buffer?.expression}
                spellcheck={false}
            />
            <input
                name="count"
                aria-label="Elements"
                placeholder="Count"
                type="number"
                min={1}
                max={MOST_BUFFER_ELEMENTS}
                defaultValue={choices.buffer?.count.toString()}
                required
            />
            <input name="row" aria-label="Elements in a row" placeholder="Row" type="number" min={1} />
            <button>Read</button>
        </form>
    );
    const hint = hintFor(state);
    return (
        <Section name="Buffer" title="Buffer" controls={controls}>
            {hint && <p class="hint">{hint}</p>}
            {buffer?.state === "failed" && <Failure message={buffer.message} />}
            {buffer?.state === "ready" && <HeatMap contents={buffer.value} rowLength={rowLength} />}
        </Section>
    );
}
