// Each process of a job that uses a GPU is a child session. These commands act on all of them at once.
import * as vscode from "vscode";
import type { Sessions } from "./gpu/sessions";
import { topSessionOf } from "./gpu/top-session";

function sessionsOfActiveJob(sessions: Sessions): vscode.DebugSession[] {
    const active = vscode.debug.activeDebugSession;
    if (!active) throw new Error("No job is being debugged.");
    return sessions.all().filter((session) => topSessionOf(session).id === topSessionOf(active).id);
}

/** A process that ends meanwhile has nothing left to move, and must not keep the others from it. */
async function askEach(chosen: vscode.DebugSession[], command: string): Promise<void> {
    await Promise.allSettled(chosen.map((session) => Promise.resolve<unknown>(session.customRequest(command))));
}

export async function pauseAll(sessions: Sessions): Promise<void> {
    const running = sessionsOfActiveJob(sessions).filter((session) => !sessions.isStopped(session));
    await askEach(running, "pause");
}

export async function continueAll(sessions: Sessions): Promise<void> {
    const stopped = sessionsOfActiveJob(sessions).filter((session) => sessions.isStopped(session));
    await askEach(stopped, "gpu/continue");
}
