import type { DebugProtocol } from "@vscode/debugprotocol";
import { FOCUS_THREAD_ID } from "../shared/protocol";

const RESUMES = new Set(["continue", "next", "stepIn", "stepOut", "restart"]);
const WRITES = new Set(["setVariable", "setExpression", "writeMemory"]);

function isOnlyAboutVariables({ body }: DebugProtocol.InvalidatedEvent): boolean {
    return body.areas?.length === 1 && body.areas[0] === "variables";
}

export interface LiveFrame {
    name: string;
    /** No frame above it has a source, so the editor may have selected it with no click from the user. */
    isTopmost: boolean;
}

/** Follows a session by listening to the editor and the adapter. It sends nothing. */
export class RunState {
    /** Undefined unless the program is stopped. */
    stopReason: string | undefined;
    hasEnded = false;
    hasFocus = false;
    /** The editor has had its first answer about this stop, so a slow request no longer keeps it from the line. */
    hasShownStop = false;
    /** Each counts up when what was read about its subject goes out of date. */
    readonly versions = { stop: 0, focus: 0, memory: 0 };

    private readonly liveFrames = new Map<number, LiveFrame>();
    /** For each thread, the depth of the innermost frame that has a source. */
    private readonly sourceDepths = new Map<number, number>();
    private readonly consoleRequests = new Set<number>();
    private readonly stackRequests = new Map<number, DebugProtocol.StackTraceArguments>();

    liveFrame(frameId: number): LiveFrame | undefined {
        return this.liveFrames.get(frameId);
    }

    hearEditor(message: DebugProtocol.ProtocolMessage): void {
        const { command, seq } = message as DebugProtocol.Request;
        if (command === "stackTrace")
            this.stackRequests.set(seq, (message as DebugProtocol.StackTraceRequest).arguments);
        if (command === "evaluate" && (message as DebugProtocol.EvaluateRequest).arguments.context === "repl")
            this.consoleRequests.add(seq);
    }

    /** Returns whether anything changed. */
    hearAdapter(message: DebugProtocol.ProtocolMessage): boolean {
        if (message.type === "event") return this.hearEvent(message as DebugProtocol.Event);
        return message.type === "response" && this.hearResponse(message as DebugProtocol.Response);
    }

    private hearEvent(event: DebugProtocol.Event): boolean {
        switch (event.event) {
            case "stopped":
                this.moveOn((event as DebugProtocol.StoppedEvent).body.reason);
                this.hasEnded = false;
                return true;
            case "continued":
                this.moveOn(undefined);
                return true;
            case "exited":
            case "terminated":
                this.moveOn(undefined);
                this.hasEnded = true;
                return true;
            case "invalidated":
                // The editor keeps its frames when only variables have changed, and does not ask for them again.
                if (isOnlyAboutVariables(event as DebugProtocol.InvalidatedEvent)) {
                    this.versions.memory++;
                    return true;
                }
                this.versions.focus++;
                this.forgetFrames();
                return true;
            case "thread": {
                const { threadId, reason } = (event as DebugProtocol.ThreadEvent).body;
                // The stop or the invalidation that follows announces it.
                if (threadId === FOCUS_THREAD_ID) this.hasFocus = reason === "started";
                return false;
            }
            default:
                return false;
        }
    }

    private hearResponse(response: DebugProtocol.Response): boolean {
        // Anything typed in the console may have written, even if it failed later.
        if (this.consoleRequests.delete(response.request_seq) || WRITES.has(response.command)) {
            this.versions.memory++;
            return true;
        }
        if (response.command === "stackTrace") {
            this.hearStack(response as DebugProtocol.StackTraceResponse);
            this.hasShownStop = true;
            return true;
        }
        if (!response.success || !RESUMES.has(response.command)) return false;
        this.moveOn(undefined);
        return true;
    }

    /** The editor asks for a stack in pages, from the top down. */
    private hearStack({ request_seq, success, body }: DebugProtocol.StackTraceResponse): void {
        const request = this.stackRequests.get(request_seq);
        this.stackRequests.delete(request_seq);
        if (!success || !request) return;
        body.stackFrames.forEach(({ id, name, source }, index) => {
            const depth = (request.startFrame ?? 0) + index;
            if (source && !this.sourceDepths.has(request.threadId)) this.sourceDepths.set(request.threadId, depth);
            this.liveFrames.set(id, { name, isTopmost: depth <= (this.sourceDepths.get(request.threadId) ?? depth) });
        });
    }

    private forgetFrames(): void {
        this.liveFrames.clear();
        this.sourceDepths.clear();
    }

    private moveOn(stopReason: string | undefined): void {
        this.stopReason = stopReason;
        this.hasShownStop = false;
        this.versions.stop++;
        this.forgetFrames();
    }
}
