// The packaged page of the panel in a browser by itself, to be given constructed states.
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { openBrowser } from "./browser";
import { needs, repository } from "./needs";
import { PanelPage } from "./panel-page";

const THEME = {
    "font-size": "13px",
    "font-family": "sans-serif",
    "editor-font-family": "monospace",
    "editor-background": "#1f1f1f",
    "editor-foreground": "#cccccc",
    descriptionForeground: "#9d9d9d",
    errorForeground: "#f85149",
    "editorWarning-foreground": "#cca700",
    "charts-blue": "#3794ff",
    "charts-yellow": "#cca700",
    "charts-green": "#89d185",
    "charts-purple": "#b180d7",
    "terminal-ansiCyan": "#11a8cd",
    "terminal-ansiBrightBlack": "#666666",
};

class BarePanel extends PanelPage {
    show = (changes) =>
        this.frame.evaluate((data) => window.dispatchEvent(new MessageEvent("message", { data })), changes);
    lastAction = () => this.frame.evaluate(() => window.actions.at(-1));
    setTheme = (theme) =>
        this.frame.evaluate((colours) => {
            for (const [name, value] of Object.entries(colours))
                document.documentElement.style.setProperty(`--vscode-${name}`, value);
        }, theme);
}

export function useBarePanel() {
    const panel = new BarePanel(undefined);
    if (!needs("vsix", "chromium")) return panel;
    let browser;
    beforeAll(async () => {
        ({ browser, page: panel.frame } = await openBrowser());
    });
    beforeEach(async () => {
        const page = panel.frame;
        await page.setViewportSize({ width: 800, height: 1400 });
        await page.goto("about:blank");
        await page.setContent("<!DOCTYPE html>");
        await page.evaluate(() => {
            window.actions = [];
            window.acquireVsCodeApi = () => ({ postMessage: (action) => window.actions.push(action) });
        });
        await panel.setTheme(THEME);
        await page.addStyleTag({ path: join(repository, "vscode-extension/dist/panel.css") });
        await page.addScriptTag({ path: join(repository, "vscode-extension/dist/panel.js") });
    });
    afterAll(() => browser?.close());
    return panel;
}
