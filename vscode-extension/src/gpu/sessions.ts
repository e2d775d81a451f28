import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { type Choices, IDLE, NO_CHOICES, type PanelState } from "../shared/panel-state";
import type { Ask } from "../shared/protocol";
import { Inspector, type Interest } from "./inspector";

const CHOICES_KEY = "panelChoices";

/** Gives each session an inspector, and publishes the state of the one that is active in the editor. */
export class Sessions implements vscode.DebugAdapterTrackerFactory {
    state: PanelState = IDLE;
    private readonly inspectors = new Map<string, Inspector>();
    private readonly open = new Set<vscode.DebugSession>();
    private readonly changes = new vscode.EventEmitter<PanelState>();
    readonly onChange = this.changes.event;
    private showsPanel = false;
    private choices: Choices;

    constructor(private readonly context: vscode.ExtensionContext) {
        this.choices = context.workspaceState.get(CHOICES_KEY, NO_CHOICES);
        context.subscriptions.push(
            this.changes,
            vscode.debug.registerDebugAdapterTrackerFactory("gpu-dap", this),
            vscode.debug.onDidChangeActiveDebugSession(() => this.publish()),
            vscode.debug.onDidChangeActiveStackItem(() => this.publish()),
            vscode.workspace.onDidChangeConfiguration(() => this.publish()),
            vscode.debug.onDidTerminateDebugSession((session) => {
                this.inspectors.delete(session.id);
                this.open.delete(session);
                this.publish();
            }),
        );
    }

    get active(): Inspector | undefined {
        return this.inspectors.get(vscode.debug.activeDebugSession?.id ?? "");
    }

    all(): vscode.DebugSession[] {
        return [...this.open];
    }

    isStopped(session: vscode.DebugSession): boolean {
        return this.inspectors.get(session.id)?.run.stopReason !== undefined;
    }

    createDebugAdapterTracker(session: vscode.DebugSession): vscode.DebugAdapterTracker {
        const ask: Ask = (name, given) => Promise.resolve(session.customRequest(name, given));
        const inspector = new Inspector(ask, () => this.publish());
        this.inspectors.set(session.id, inspector);
        this.open.add(session);
        return {
            onWillReceiveMessage: (message: DebugProtocol.ProtocolMessage) => inspector.run.hearEditor(message),
            onDidSendMessage: (message: DebugProtocol.ProtocolMessage) => {
                if (inspector.run.hearAdapter(message)) this.publish();
            },
        };
    }

    setPanelVisible(visible: boolean): void {
        this.showsPanel = visible;
        this.publish();
    }

    choose(changed: Partial<Choices>): void {
        this.choices = { ...this.choices, ...changed };
        void this.context.workspaceState.update(CHOICES_KEY, this.choices);
        if (changed.buffer) this.active?.requestBuffer(this.interest());
        this.publish();
    }

    private interest(): Interest {
        const item = vscode.debug.activeStackItem;
        const isActiveFrame =
            item instanceof vscode.DebugStackFrame && item.session.id === vscode.debug.activeDebugSession?.id;
        return {
            choices: this.choices,
            showsPanel: this.showsPanel,
            showsThreadCounts: vscode.workspace.getConfiguration("gpu-dap").get("threadCounts", true),
            selectedFrame: isActiveFrame ? item : undefined,
        };
    }

    private publish(): void {
        this.state = this.active?.inspect(this.interest()) ?? { ...IDLE, choices: this.choices };
        this.changes.fire(this.state);
    }
}
