import type * as vscode from "vscode";

/** Each process of a job that uses a GPU is a child of the session that the user started. */
export function topSessionOf(session: vscode.DebugSession): vscode.DebugSession {
    return session.parentSession?.type === session.type ? topSessionOf(session.parentSession) : session;
}
