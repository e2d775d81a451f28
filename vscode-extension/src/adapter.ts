import { access, constants } from "node:fs/promises";
import * as vscode from "vscode";

/** The extension runs where the workspace is, so under SSH, WSL or a container this is a path on that side. */
export async function findAdapter(context: vscode.ExtensionContext): Promise<string> {
    const chosen = vscode.workspace.getConfiguration("gpu-dap").get("adapterPath", "");
    if (!chosen && process.platform !== "linux")
        throw new Error(
            "gpu-dap runs on Linux. Open the folder through SSH, WSL or a container, and install the extension there.",
        );
    const path = chosen || context.asAbsolutePath("gpu-dap");
    try {
        await access(path, constants.X_OK);
    } catch {
        const wayOut = chosen ? "Correct or clear the setting gpu-dap.adapterPath." : "Install the extension again.";
        throw new Error(`The adapter ${path} is missing, or may not be run. ${wayOut}`);
    }
    return path;
}
