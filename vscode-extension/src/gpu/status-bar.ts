import * as vscode from "vscode";
import type { PanelState } from "../shared/panel-state";
import { formatThread } from "../shared/wording";
import type { Sessions } from "./sessions";

function labelFor({ focus, kernels }: PanelState): string | undefined {
    if (focus?.state === "ready") return formatThread(focus.value);
    if (focus) return focus.state === "pending" ? "GPU focus: reading" : "GPU focus: unknown";
    return kernels?.state === "ready" && kernels.value.length > 0 ? "No GPU focus" : undefined;
}

export function showFocusInStatusBar(sessions: Sessions): vscode.Disposable {
    const item = vscode.window.createStatusBarItem("focus", vscode.StatusBarAlignment.Left);
    item.name = "GPU Focus";
    item.command = "gpu-dap.pickFocus";
    item.tooltip = "Move the GPU focus";
    const listener = sessions.onChange((state) => {
        const label = labelFor(state);
        if (label === undefined) return item.hide();
        item.text = `$(circuit-board) ${label}`;
        item.show();
    });
    return vscode.Disposable.from(item, listener);
}
