import type { VNode } from "preact";
import { type PanelState, valueOf } from "../shared/panel-state";
import type { Diagnosis } from "../shared/protocol";
import { formatPlace, formatThread, isNotRecorded } from "../shared/wording";
import { moveFocus } from "./host";

function statusOf({ phase, focus, kernels }: PanelState): string {
    if (phase === "running") return "Running…";
    if (focus?.state === "ready") return `Focus: ${formatThread(focus.value)}`;
    if (focus) return focus.state === "pending" ? "Focus: reading…" : `The focus is unknown: ${focus.message}`;
    const running = valueOf(kernels);
    if (!running) return "Stopped on the host.";
    return running.length > 0
        ? "Stopped on the host. Pick a block to look into the GPU."
        : "Stopped on the host. No kernel is running.";
}

function Finding({ diagnosis }: { diagnosis: Diagnosis }): VNode {
    const { name, text, thread, waits, stuck } = diagnosis;
    const waiting = stuck ? "The kernel is stuck" : "Threads wait for others";
    return (
        <div class="finding">
            <details>
                <summary>
                    <strong>{waits ? waiting : name}</strong>
                    {` at ${formatPlace(diagnosis)}`}
                </summary>
                <p>{text}</p>
            </details>
            {thread && !diagnosis.warpExited && (
                <button onClick={() => moveFocus(thread)}>Go to {formatThread(thread)}</button>
            )}
        </div>
    );
}

export function Headline({ state }: { state: PanelState }): VNode {
    const { diagnosis, refusal, showsOtherThread } = state;
    return (
        <div class="headline">
            <h1 aria-live="polite">{statusOf(state)}</h1>
            {showsOtherThread && (
                <p class="hint">
                    Variables shows another thread. Select the GPU thread in Call Stack to see this one's.
                </p>
            )}
            {diagnosis?.state === "ready" && diagnosis.value.kind !== "nothing" && (
                <Finding diagnosis={diagnosis.value} />
            )}
            {diagnosis?.state === "failed" && state.focus && !isNotRecorded(diagnosis.message) && (
                <p class="failure">The stop could not be examined: {diagnosis.message}</p>
            )}
            {refusal && (
                <p class="refusal" role="alert">
                    The focus did not move. {isNotRecorded(refusal) ? "That thread was not recorded." : refusal}
                </p>
            )}
        </div>
    );
}
