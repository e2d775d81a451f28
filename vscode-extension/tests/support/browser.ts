import { chromium } from "playwright-core";
import { chromiumPath } from "./needs";

export async function openBrowser(viewport = { width: 1400, height: 900 }) {
    const browser = await chromium.launch({
        executablePath: chromiumPath,
        args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const context = await browser.newContext({ viewport });
    context.setDefaultTimeout(45_000);
    return { browser, page: await context.newPage() };
}
