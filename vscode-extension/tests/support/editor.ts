import { execFileSync } from "node:child_process";
import {
    closeSync,
    copyFileSync,
    mkdirSync,
    mkdtempSync,
    openSync,
    readFileSync,
    rmSync,
    writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, vi } from "vitest";
import { openBrowser } from "./browser";
import { startCodeServer } from "./code-server";
import { needs, repository } from "./needs";
import { PanelPage, plain } from "./panel-page";

const STOP_BUTTON = ".sidebar .title-actions :is(.codicon-debug-stop, .codicon-debug-disconnect)";

/** What a user does in VS Code, and what they see there. */
class Editor {
    page;
    folder;
    url;
    canStart;
    cachedWorkspaces;

    get panel() {
        return new PanelPage(this.page.frameLocator("iframe.webview").frameLocator("#active-frame"));
    }

    /** Opens a window on `folder=PATH` or `workspace=PATH`. */
    async load(query) {
        await this.page.goto(`${this.url}?${query}`);
        await this.page.locator(".command-center-center").waitFor();
        await this.waitUntilPaletteLists(">GPU Debug: Run Doctor", "Run Doctor");
        await this.page.keyboard.press("Escape");
    }

    /** code-server may start a workspace with no folders until it has cached its file, so a first window does that. */
    async loadWorkspace(path) {
        await this.load(`workspace=${path}`);
        const content = readFileSync(path, "utf8");
        await vi.waitFor(() => expect(this.cachedWorkspaces()).toContainEqual({ content }), 45_000);
        await this.load(`workspace=${path}`);
    }

    /** The palette lists only what is known when it opens, and an extension or a launch.json loads a moment later. */
    async waitUntilPaletteLists(typed, row) {
        await vi.waitFor(async () => {
            await this.page.keyboard.press("Escape");
            await this.openPalette();
            await this.page.locator(".quick-input-box input").fill(typed);
            await this.page
                .locator(".quick-input-list .monaco-list-row", { hasText: row })
                .first()
                .waitFor({ timeout: 2000 });
        }, 90_000);
    }

    async startConfiguration(name) {
        await this.waitUntilPaletteLists(`debug ${name}`, name);
        await this.pick(`debug ${name}`, name);
    }

    write(name, text) {
        mkdirSync(dirname(join(this.folder, name)), { recursive: true });
        writeFileSync(join(this.folder, name), text);
    }

    copyFixture(path) {
        copyFileSync(join(repository, "fixtures", path), join(this.folder, basename(path)));
    }

    unpackCore(name) {
        const file = openSync(join(this.folder, `${name}.cudacore`), "w");
        execFileSync("xz", ["-dc", join(repository, `fixtures/cores/${name}.cudacore.xz`)], {
            stdio: ["ignore", file, "inherit"],
        });
        closeSync(file);
    }

    /** Types into the open picker, and takes the first row that has `row` in it. */
    async pick(typed, row = typed) {
        await this.page.locator(".quick-input-box input").fill(typed);
        await this.page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
    }

    async waitForPicker(title) {
        await this.page.locator(".quick-input-title", { hasText: title }).waitFor();
    }

    async openPalette() {
        await this.page.locator(".command-center-center").click();
    }

    async command(title) {
        await this.openPalette();
        await this.pick(`>${title}`, title);
    }

    async openFile(path, name = path) {
        await this.openPalette();
        // A search by name may be answered from a list that is older than the file.
        await this.pick(join(this.folder, path), name);
        await this.page.locator(".tab.active", { hasText: name }).waitFor();
    }

    /** Answers the file dialog of "Open Core Dump" or "Open Recording". */
    async browseTo(title, name) {
        await this.waitForPicker(title);
        const field = this.page.locator(".quick-input-box input");
        await expect.poll(() => field.inputValue()).toBe(`${this.folder}/`);
        await this.page.locator(".quick-input-list .monaco-list-row").first().waitFor();
        // Typed, since a row far down the list is not in the page.
        const path = join(this.folder, name);
        await field.fill(path);
        // Enter is lost while the dialog moves to another folder.
        if (dirname(path) !== this.folder)
            await this.page.locator(".quick-input-list .monaco-list-row", { hasText: basename(path) }).waitFor();
        await field.press("Enter");
    }

    async openCore(name) {
        await this.command("GPU Debug: Open Core Dump");
        await this.browseTo("Open a core dump", `${name}.cudacore`);
    }

    async openRecording(name) {
        this.copyFixture(`recordings/${name}`);
        await this.command("GPU Debug: Open Recording");
        await this.browseTo("Open a recording", name);
    }

    async press(toolbarButton) {
        await this.page.locator(`.sidebar .codicon-debug-${toolbarButton}:not(.disabled)`).first().click();
    }

    async selectFrame(name) {
        await this.page.locator(".debug-call-stack .stack-frame", { hasText: name }).click();
    }

    async selectSession(name) {
        await this.page
            .locator(".debug-call-stack .session", { hasText: name })
            .locator(".name")
            .click({
                // The row's buttons appear under the pointer, and cover most of it.
                position: { x: 4, y: 8 },
            });
    }

    async typeInConsole(text) {
        await this.command("Debug Console: Focus on Debug Console View");
        await this.page.locator(".repl-input-wrapper").click();
        await this.page.keyboard.insertText(text);
        await this.page.keyboard.press("Enter");
    }

    isDebugging = () => this.page.locator(STOP_BUTTON).isVisible();

    async stopDebugging() {
        // The session may end by itself between the look and the click.
        await vi.waitFor(async () => {
            if (await this.isDebugging()) await this.page.locator(STOP_BUTTON).click({ timeout: 5000 });
        }, 45_000);
        await this.page.locator(STOP_BUTTON).waitFor({ state: "detached" });
    }

    async disconnect() {
        await this.page.locator(STOP_BUTTON).click({ modifiers: ["Alt"] });
        await this.page.locator(STOP_BUTTON).waitFor({ state: "detached" });
    }

    async texts(selector) {
        return (await this.page.locator(selector).allInnerTexts()).map(plain);
    }

    variables = () => this.texts(".debug-variables .expression");
    stack = () => this.texts(".debug-call-stack .stack-frame");
    expectLine = (place) => expect.poll(async () => (await this.stack())[0]).toContain(place);
    notifications = async () => (await this.texts(".notification-list-item-message")).join("\n");
    output = async () => (await this.texts(".output-view .view-line")).join(" ");
    terminal = async () => (await this.texts(".terminal-wrapper.active .xterm-rows")).join();
    focusInStatusBar = async () => (await this.texts('[id="gpu-dap.gpu-dap.focus"]')).join();

    /** The text of each line that ends in a thread count, and that count. */
    threadCounts = () =>
        this.page.locator(".view-line").evaluateAll((lines) =>
            lines.flatMap((line) =>
                [...line.querySelectorAll("span")]
                    .map((span) => getComputedStyle(span, "::after").content)
                    .filter((content) => content.includes("GPU thread"))
                    .map((content) => [line.textContent.replace(/\s+/g, " ").trim(), JSON.parse(content)]),
            ),
        );
}

/** One VS Code for the tests of a file, on a folder that `prepare` has filled. */
export function useEditor({ tools = [], settings = {}, viewport = undefined, prepare }) {
    const editor = new Editor();
    editor.canStart = needs("vsix", "chromium", "code-server", ...tools);
    if (!editor.canStart) return editor;
    let home, server, browser;
    beforeAll(async () => {
        home = mkdtempSync(join(tmpdir(), "gpu-dap-editor-"));
        editor.folder = join(home, "samples");
        mkdirSync(editor.folder);
        prepare(editor);
        const defaults = { "gpu-dap.defaults": { sourceMap: { "/src/samples": editor.folder } } };
        server = await startCodeServer(home, { ...defaults, ...settings });
        ({ browser, page: editor.page } = await openBrowser(viewport));
        editor.url = server.url;
        editor.cachedWorkspaces = server.cachedWorkspaces;
        await editor.load(`folder=${editor.folder}`);
    });
    afterEach(async ({ task }) => {
        if (task.result?.state === "fail") {
            const path = join(tmpdir(), `gpu-dap-failed-${task.name.replace(/\W+/g, "-")}.png`);
            await editor.page.screenshot({ path });
            console.log(`The screen is in ${path}`);
            await editor.page.keyboard.press("Escape");
        }
    });
    afterAll(async () => {
        if (editor.page) await editor.stopDebugging().catch(console.error);
        await browser?.close();
        await server?.stop();
        rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    });
    return editor;
}
