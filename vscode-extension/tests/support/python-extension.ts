import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// No package registry has Microsoft's Python extension. This constructed one selects the workspace's .venv.
const SOURCE = `const { Uri, workspace } = require("vscode");
const { existsSync } = require("node:fs");
exports.activate = () => ({
    environments: {
        getActiveEnvironmentPath: (file) => ({ path: workspace.getWorkspaceFolder(file).uri.fsPath + "/.venv" }),
        resolveEnvironment: async ({ path }) =>
            existsSync(path) ? { executable: { uri: Uri.file(path + "/bin/python") }, environment: {} } : undefined,
    },
});
`;

export function addConstructedPythonExtension(extensionsFolder) {
    const folder = join(extensionsFolder, "ms-python.python-0.0.0");
    const manifest = { publisher: "ms-python", name: "python", version: "0.0.0", engines: { vscode: "^1.90.0" } };
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, main: "main.js", activationEvents: [] }));
    writeFileSync(join(folder, "main.js"), SOURCE);
}
