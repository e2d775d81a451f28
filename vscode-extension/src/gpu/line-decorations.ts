import * as vscode from "vscode";
import { valueOf } from "../shared/panel-state";
import type { Census } from "../shared/protocol";
import { counted } from "../shared/wording";
import { countThreadsByLine } from "./line-counts";
import type { Sessions } from "./sessions";

function decorationsFor(document: vscode.TextDocument, kernels: Census[]): vscode.DecorationOptions[] {
    const { scheme, path } = document.uri;
    // The lines of an edited file are no longer the program's.
    if (document.isDirty || (scheme !== "file" && scheme !== "debug")) return [];
    return [...countThreadsByLine(kernels, path, scheme === "debug")]
        .filter(([line]) => line <= document.lineCount)
        .map(([line, count]) => {
            const { end } = document.lineAt(line - 1).range;
            return {
                range: new vscode.Range(end, end),
                renderOptions: { after: { contentText: counted(count, "GPU thread") } },
            };
        });
}

export function showThreadCounts(sessions: Sessions): vscode.Disposable {
    const style = vscode.window.createTextEditorDecorationType({
        after: {
            margin: "0 0 0 2em",
            color: new vscode.ThemeColor("editorInlayHint.foreground"),
            backgroundColor: new vscode.ThemeColor("editorInlayHint.background"),
        },
    });
    let shown: Census[] | undefined;
    const draw = (): void => {
        for (const editor of vscode.window.visibleTextEditors)
            editor.setDecorations(style, decorationsFor(editor.document, shown ?? []));
    };
    return vscode.Disposable.from(
        style,
        sessions.onChange((state) => {
            const wanted = vscode.workspace.getConfiguration("gpu-dap").get("threadCounts")
                ? valueOf(state.kernels)
                : undefined;
            if (wanted === shown) return;
            shown = wanted;
            draw();
        }),
        vscode.window.onDidChangeVisibleTextEditors(() => shown && draw()),
        vscode.workspace.onDidChangeTextDocument(() => shown && draw()),
    );
}
