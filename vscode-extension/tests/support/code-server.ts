import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeServer, vsix } from "./needs";
import { addConstructedPythonExtension } from "./python-extension";

const SETTINGS = {
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": false,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": true,
    "telemetry.telemetryLevel": "off",
    "extensions.ignoreRecommendations": true,
    "workbench.reduceMotion": "on",
    "editor.cursorBlinking": "solid",
    "git.enabled": false,
    "json.schemaDownload.enable": false,
    "editor.minimap.enabled": false,
    "terminal.integrated.gpuAcceleration": "off",
    "files.autoSave": "off",
    "debug.openDebug": "openOnSessionStart",
    "debug.toolBarLocation": "docked",
    "debug.internalConsoleOptions": "neverOpen",
};

/** Real VS Code with the packaged extension, on loopback, keeping all its files under `home`. */
export async function startCodeServer(home, settings) {
    const node = join(codeServer, "bin/node");
    const common = [
        join(codeServer, "share/code-server/out/node/entry.js"),
        ...[
            "--config",
            join(home, "config.yaml"),
            "--user-data-dir",
            join(home, "data"),
            "--extensions-dir",
            join(home, "extensions"),
        ],
    ];
    const env = {
        ...process.env,
        XDG_DATA_HOME: home,
        XDG_CONFIG_HOME: home,
        XDG_CACHE_HOME: home,
        EXTENSIONS_GALLERY: "{}",
    };
    // Keeps it from taking PATH and CUDA_HOME from a login shell.
    env.VSCODE_CLI = "1";
    // In a terminal of VS Code, this would hand the command to that editor.
    delete env.VSCODE_IPC_HOOK_CLI;
    mkdirSync(join(home, "data/User"), { recursive: true });
    writeFileSync(join(home, "data/User/settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
    writeFileSync(join(home, "config.yaml"), "bind-addr: 127.0.0.1:0\nauth: none\n");
    addConstructedPythonExtension(join(home, "extensions"));
    execFileSync(node, [...common, "--install-extension", vsix], { env, timeout: 120_000 });

    const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"];
    const server = spawn(node, [...common, ...quiet], { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const exited = once(server, "exit");
    let log = "";
    const url = await new Promise((resolve, reject) => {
        server.stderr.on("data", (text) => (log += text));
        server.stdout.on("data", (text) => {
            const address = /listening on (http:\S+)\s/.exec((log += text));
            if (address) resolve(address[1]);
        });
        exited.then(() => reject(new Error(`code-server exited:\n${log}`)));
    });
    const stop = async () => {
        // Its group holds the extension host and any adapter.
        process.kill(-server.pid, "SIGKILL");
        await exited;
    };
    const cache = join(home, "data/User/caches/CachedConfigurations/workspaces");
    const cachedWorkspaces = () =>
        readdirSync(cache).map((id) => JSON.parse(readFileSync(join(cache, id, "workspace.json"), "utf8")));
    return { url, stop, cachedWorkspaces };
}
