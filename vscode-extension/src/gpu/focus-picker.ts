import * as vscode from "vscode";
import { valueOf } from "../shared/panel-state";
import type { Ask } from "../shared/protocol";
import { formatThread } from "../shared/wording";
import { parseCoordinates } from "./coordinates";
import type { Sessions } from "./sessions";

const HINT = "Type coordinates, as in: block 2,1 thread 37, or: warp 3 lane 5";

interface Move extends vscode.QuickPickItem {
    make?: (ask: Ask) => PromiseLike<unknown>;
}

function standingMoves({ state }: Sessions): Move[] {
    const moves = (["thread", "warp", "block"] as const).flatMap((unit): Move[] => [
        { label: `Next ${unit}`, make: (ask) => ask("gpu/next", { unit }) },
        { label: `Previous ${unit}`, make: (ask) => ask("gpu/previous", { unit }) },
    ]);
    const { kind, thread, warpExited } = valueOf(state.diagnosis) ?? {};
    if (thread && !warpExited) {
        const label = kind === "fault" ? "Where the fault is" : "Where the wait starts";
        moves.unshift({ label, description: formatThread(thread), make: (ask) => ask("gpu/focus", thread) });
    }
    return [...moves, { label: "Show the GPU panel", make: () => vscode.commands.executeCommand("gpu-dap.showPanel") }];
}

function typedMoves(text: string): Move[] {
    const target = parseCoordinates(text);
    if (!target) return [{ label: "These are not coordinates", detail: HINT, alwaysShow: true }];
    return [
        { label: `Focus ${text}`, alwaysShow: true, make: (ask) => ask("gpu/focus", target) },
        {
            label: `Run on to ${text}`,
            description: "until it is at this line",
            alwaysShow: true,
            make: (ask) => ask("gpu/goto", target),
        },
    ];
}

export async function pickFocus(sessions: Sessions): Promise<void> {
    const inspector = sessions.active;
    if (!inspector || sessions.state.phase !== "stopped")
        throw new Error("The GPU focus moves only while a gpu-dap session is stopped. Pause it, or set a breakpoint.");
    const picker = vscode.window.createQuickPick<Move>();
    const standing = standingMoves(sessions);
    picker.title = "Move the GPU focus";
    picker.placeholder = HINT;
    picker.items = standing;
    picker.onDidChangeValue((text) => (picker.items = /\d/.test(text) ? typedMoves(text) : standing));
    const move = await new Promise<Move | undefined>((resolve) => {
        picker.onDidAccept(() => picker.selectedItems[0]?.make && resolve(picker.selectedItems[0]));
        picker.onDidHide(() => resolve(undefined));
        picker.show();
    });
    picker.dispose();
    await move?.make?.(inspector.ask);
}
