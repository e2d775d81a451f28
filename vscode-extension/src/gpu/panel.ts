import * as vscode from "vscode";
import type { PanelAction, PanelState } from "../shared/panel-state";
import { messageOf } from "../shared/wording";
import type { Sessions } from "./sessions";

const VIEW_TYPE = "gpu-dap.panel";

/** The editor tab that holds the page of src/webview. */
export class Panel {
    private tab: vscode.WebviewPanel | undefined;
    private sent: Partial<PanelState> = {};

    constructor(
        private readonly context: vscode.ExtensionContext,
        private readonly sessions: Sessions,
    ) {
        context.subscriptions.push(
            sessions.onChange(() => this.sendChanges()),
            vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
                deserializeWebviewPanel: (tab) => Promise.resolve(this.tab ? void tab.dispose() : this.adopt(tab)),
            }),
        );
    }

    show({ preserveFocus }: { preserveFocus: boolean }): void {
        if (this.tab) return this.tab.reveal(undefined, preserveFocus);
        const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus };
        this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "GPU", place));
    }

    private adopt(tab: vscode.WebviewPanel): void {
        this.tab = tab;
        tab.webview.options = {
            enableScripts: true,
            enableForms: true,
            localResourceRoots: [this.context.extensionUri],
        };
        tab.webview.html = this.page(tab.webview);
        tab.webview.onDidReceiveMessage((message: PanelAction) => this.carryOut(message));
        tab.onDidChangeViewState(() => this.sessions.setPanelVisible(tab.visible));
        tab.onDidDispose(() => {
            this.tab = undefined;
            this.sessions.setPanelVisible(false);
        });
        this.sessions.setPanelVisible(tab.visible);
    }

    private async carryOut(message: PanelAction): Promise<void> {
        switch (message.action) {
            case "ready":
                this.sent = {};
                return this.sendChanges();
            case "choose":
                return this.sessions.choose(message.choices);
            case "useSelectedFrame":
                return this.sessions.active?.useSelectedFrame();
            case "stopAtWrite":
                return this.stopAtWrite(message.index);
            case "focus":
                await this.sessions.active?.moveFocus(message.target);
        }
    }

    private async stopAtWrite(index: number): Promise<void> {
        try {
            await this.sessions.active?.stopAtWrite(index, () =>
                vscode.commands.executeCommand("workbench.action.debug.restart"),
            );
        } catch (error) {
            void vscode.window.showErrorMessage(messageOf(error));
        }
    }

    /** Only the parts that changed, so that a large buffer crosses a remote link once. */
    private sendChanges(): void {
        if (!this.tab?.visible) return;
        const { state } = this.sessions;
        const changed = Object.entries(state).filter(([part, value]) => this.sent[part as keyof PanelState] !== value);
        this.sent = state;
        void this.tab.webview.postMessage(Object.fromEntries(changed));
    }

    private page(webview: vscode.Webview): string {
        const address = (file: string): string =>
            webview.asWebviewUri(vscode.Uri.joinPath(this.context.extensionUri, file)).toString();
        return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
<title>GPU</title>
<link rel="stylesheet" href="${address("panel.css")}">
</head>
<body><script src="${address("panel.js")}"></script></body>
</html>`;
    }
}
