import { render, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { IDLE, type PanelState, valueOf } from "../shared/panel-state";
import { BlockSection } from "./block-section";
import { BufferSection } from "./buffer-section";
import { GridMap } from "./grid-map";
import { Headline } from "./headline";
import { send } from "./host";
import { tagPlaces } from "./model/places";
import "./panel.css";
import { Failure, Section, useLastValue } from "./parts";
import { WatchTable } from "./watch-table";

function SessionView({ state }: { state: PanelState }): VNode {
    const isRunning = state.phase === "running";
    const { value: kernels, isOld } = useLastValue(state.kernels, isRunning);
    const { value: focus } = useLastValue(state.focus, isRunning);
    const tagOf = useMemo(() => tagPlaces(kernels?.flatMap(({ places }) => places ?? []) ?? []), [kernels]);
    return (
        <main>
            <Headline state={state} />
            {kernels?.map((census) => (
                <GridMap
                    key={`${census.device} ${census.kernel}`}
                    diagnosis={valueOf(state.diagnosis)}
                    {...{ census, focus, tagOf, isOld }}
                />
            ))}
            {!kernels && state.kernels && (
                <Section name="Grid" title="Grid">
                    {state.kernels.state === "failed" ? (
                        <Failure message={state.kernels.message} />
                    ) : (
                        <p class="hint">Reading…</p>
                    )}
                </Section>
            )}
            {(state.block ?? focus) && <BlockSection {...{ state, focus, tagOf }} />}
            <div class="side-by-side">
                <WatchTable {...{ state, focus }} />
                <BufferSection state={state} />
            </div>
        </main>
    );
}

const NO_SESSION = (
    <main>
        <h1>No gpu-dap session is active.</h1>
        <p class="hint">Press F5 in a .cu or .hip file, or run GPU Debug: Open Core Dump.</p>
    </main>
);

let state = IDLE;
window.addEventListener("message", ({ data: changed }: MessageEvent<Partial<PanelState>>) => {
    state = { ...state, ...changed };
    render(state.phase === "idle" ? NO_SESSION : <SessionView state={state} />, document.body);
});
// When VS Code gives the keyboard back to the page, it gives it to no control.
let lastControl: HTMLElement | undefined;
document.addEventListener("focusin", ({ target }) => (lastControl = target as HTMLElement));
document.addEventListener("pointerdown", () => (lastControl = undefined));
window.addEventListener("focus", () => lastControl?.focus({ preventScroll: true }));
send({ action: "ready" });
