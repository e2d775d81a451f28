import type { VNode } from "preact";
import { type PanelState, valueOf } from "../shared/panel-state";
import type { GpuThread } from "../shared/protocol";
import { formatDim3 } from "../shared/wording";
import { choose } from "./host";
import { LaneMap } from "./lane-map";
import type { Tagger } from "./model/places";
import { Failure, Field, fieldOf, onSubmit, Section, useLastValue } from "./parts";

interface Props {
    state: PanelState;
    focus: GpuThread | undefined;
    tagOf: Tagger;
}

export function BlockSection({ state, focus, tagOf }: Props): VNode {
    const { value: block, isOld } = useLastValue(state.block, state.phase === "running");
    const { colourBy } = state.choices;
    const controls = (
        <form onSubmit={onSubmit((form) => choose({ colourBy: fieldOf(form, "expression") }))}>
            <label>
                Colour by <Field name="expression" chosen={colourBy} placeholder="line, or an expression" />
            </label>
            {colourBy && (
                <button type="button" onClick={() => choose({ colourBy: "" })}>
                    By line
                </button>
            )}
        </form>
    );
    return (
        <Section
            name="Focused block"
            title={block ? `Block ${formatDim3(block.block)}` : "Block"}
            {...{ controls, isOld }}
        >
            {block && (
                <LaneMap
                    diagnosis={valueOf(state.diagnosis)}
                    expression={colourBy}
                    across={valueOf(state.colouring)}
                    {...{ block, focus, tagOf }}
                />
            )}
            {state.block?.state === "failed" && <Failure message={state.block.message} />}
            {block && state.colouring?.state === "failed" && <Failure message={state.colouring.message} />}
            {(block ? state.colouring : state.block)?.state === "pending" && <p class="hint">Reading…</p>}
        </Section>
    );
}
