// node packaging/package.mjs ADAPTER OUTPUT_VSIX
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { manifest } from "./manifest.mjs";

const root = path.dirname(import.meta.dirname);
const stage = path.join(root, "dist");
const targetsByElfMachine = { 62: "linux-x64", 183: "linux-arm64" };

function fail(message) {
    console.error(message);
    process.exit(2);
}

function targetOf(adapter) {
    if (!fs.statSync(adapter, { throwIfNoEntry: false })?.isFile())
        fail(`There is no file ${adapter}. Build gpu-dap first.`);
    const bytes = fs.readFileSync(adapter);
    const isElf = bytes.length > 20 && bytes.toString("latin1", 0, 4) === "\x7fELF";
    return (
        (isElf && targetsByElfMachine[bytes.readUInt16LE(18)]) ||
        fail(`${adapter} is not a Linux program for x64 or arm64. Name the built gpu-dap.`)
    );
}

function licencesOfBundledLibraries() {
    const { dependencies } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
    const texts = Object.keys(dependencies).map((name) => {
        const folder = path.join(root, "node_modules", name);
        const licence = fs.readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
        return `${name}\n\n${fs.readFileSync(path.join(folder, licence), "utf8")}`;
    });
    return texts.join("\n\n");
}

/** A static adapter holds libraries too, and its build leaves their licences beside it. */
function licencesOfAdapter(adapter) {
    const file = path.join(path.dirname(adapter), "NOTICES.txt");
    return fs.existsSync(file) ? `\n\n${fs.readFileSync(file, "utf8")}` : "";
}

const [adapter, output] = process.argv.slice(2);
if (!output) fail("Usage: node packaging/package.mjs ADAPTER OUTPUT_VSIX");
const target = targetOf(adapter);

fs.rmSync(stage, { recursive: true, force: true });
const common = { absWorkingDir: root, outdir: stage, bundle: true, target: "es2022", logLevel: "warning" };
// The main file of jsonc-parser loads its parts in a way that cannot be bundled.
await build({
    ...common,
    entryPoints: ["src/extension.ts"],
    platform: "node",
    external: ["vscode"],
    mainFields: ["module", "main"],
});
await build({ ...common, entryPoints: { panel: "src/webview/main.tsx" } });

fs.copyFileSync(adapter, path.join(stage, "gpu-dap"));
fs.chmodSync(path.join(stage, "gpu-dap"), 0o755);
fs.copyFileSync(path.join(root, "README.md"), path.join(stage, "README.md"));
fs.copyFileSync(path.join(root, "../LICENSE"), path.join(stage, "LICENSE"));
fs.writeFileSync(path.join(stage, "NOTICES.txt"), licencesOfBundledLibraries() + licencesOfAdapter(adapter));
fs.writeFileSync(path.join(stage, ".vscodeignore"), "");
fs.writeFileSync(path.join(stage, "package.json"), JSON.stringify(manifest(), null, 2));

fs.mkdirSync(path.dirname(output), { recursive: true });
await createVSIX({
    cwd: stage,
    packagePath: path.resolve(output),
    target,
    dependencies: false,
    allowMissingRepository: true,
});
