import { PythonExtension, PVSC_EXTENSION_ID } from "@vscode/python-extension";
import * as vscode from "vscode";
import { asPlainText } from "../shared/wording";
import type { Interpreter } from "./script-keys";

/** The interpreter that Microsoft's Python extension has selected for a script, or undefined with no such extension. */
export async function selectedInterpreter(script: vscode.Uri): Promise<Interpreter | undefined> {
    if (!vscode.extensions.getExtension(PVSC_EXTENSION_ID)) return undefined;
    const { environments } = await PythonExtension.api();
    const selected = environments.getActiveEnvironmentPath(script);
    const resolved = await environments.resolveEnvironment(selected);
    const path = resolved?.executable.uri?.fsPath;
    // Another interpreter would have other packages, so none is run in its place.
    if (!path)
        throw new Error(
            asPlainText(`The selected Python, ${selected.path}, cannot be run. Use Python: Select Interpreter.`),
        );
    return { path, isInEnvironment: resolved.environment !== undefined };
}
