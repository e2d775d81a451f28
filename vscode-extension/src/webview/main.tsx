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
import { WarpTable } from "./warp-table";
import { WatchTable } from "./watch-table";

function KeptFunction({ name, selected }: { name: string; selected: string }): VNode {
    return (
        <p class="hint">
            Expressions are still read in <code>{name}</code>.{" "}
            <button class="plain link" onClick={() => send({ action: "useSelectedFrame" })}>
                Read them in <code>{selected}</code>
            </button>
        </p>
    );
}

function SessionView({ state }: { state: PanelState }): VNode {
    const isRunning = state.phase === "running";
    const { value: kernels, isOld } = useLastValue(state.kernels, isRunning);
    const { value: focus } = useLastValue(state.focus, isRunning);
    const tagOf = useMemo(() => tagPlaces(kernels?.flatMap(({ places }) => places ?? []) ?? []), [kernels]);
    const diagnosis = valueOf(state.diagnosis);
    return (
        <main class="session">
            <Headline state={state} />
            <div class="sections">
                {kernels?.map((census) => (
                    <GridMap
                        key={`${census.device} ${census.kernel}`}
                        {...{ census, focus, diagnosis, tagOf, isOld }}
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
                {state.keptFunction && <KeptFunction {...state.keptFunction} />}
                <div class="side-by-side">
                    <WatchTable {...{ state, focus }} />
                    <BufferSection state={state} />
                </div>
                {kernels?.some(({ places }) => places) && <WarpTable {...{ kernels, focus, diagnosis, isOld }} />}
            </div>
        </main>
    );
}

const NO_SESSION = (
    <main>
        <h1>No gpu-dap session is active.</h1>
        <p class="hint">Press F5 in a .cu, .hip or .py file, or run GPU Debug: Open Core Dump.</p>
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
