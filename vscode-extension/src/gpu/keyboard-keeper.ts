import * as vscode from "vscode";

const LONGEST_WAIT_FOR_FRAME_MS = 10_000;
/** The popup of an exception comes a request later than the frame, and takes the keyboard too. */
const WAIT_AFTER_FRAME_MS = 1500;

/** VS Code treats a move of the focus as a stop, and takes the keyboard to the source. This brings it back to the panel. */
export class KeyboardKeeper {
    private until = 0;

    constructor(tab: vscode.WebviewPanel) {
        const listener = vscode.debug.onDidChangeActiveStackItem((item) => {
            if (item instanceof vscode.DebugStackFrame)
                this.until = Math.min(this.until, Date.now() + WAIT_AFTER_FRAME_MS);
        });
        tab.onDidDispose(() => void listener.dispose());
        tab.onDidChangeViewState(() => {
            if (tab.visible && !tab.active && Date.now() < this.until) tab.reveal();
        });
    }

    keep(): void {
        const isTaken = vscode.workspace.getConfiguration("debug").get("focusEditorOnBreak", true);
        this.until = isTaken ? Date.now() + LONGEST_WAIT_FOR_FRAME_MS : 0;
    }

    release(): void {
        this.until = 0;
    }
}
