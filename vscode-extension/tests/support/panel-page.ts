const CANVAS_MARGIN = 8;

export const plain = (text) => text.replace(/\s+/g, " ").trim();

/** What a user does in the GPU panel, and what they see there. */
export class PanelPage {
    constructor(readonly frame) {}

    section = (name) => this.frame.locator(`section[aria-label^="${name}"]`);
    text = async (name) =>
        plain((await (name ? this.section(name) : this.frame.locator("main")).allInnerTexts()).join(" "));
    headline = async () => (await this.frame.locator("h1").allInnerTexts()).join();
    lane = (index) => this.frame.locator(`#lane-${index}`);
    laneLabel = (index) => this.lane(index).getAttribute("aria-label");
    laneMarks = async (warp) =>
        (await this.frame.locator(".lanes [role=row]").nth(warp).locator(".lane").allTextContents())
            .map((mark) => mark || " ")
            .join("");
    watchRow = async (lane) => (await this.frame.locator(`#watch-row-${lane} td`).allInnerTexts()).map(plain);
    warpRows = async () => (await this.frame.locator(".warps tr[id]").allInnerTexts()).map(plain);
    filterWarps = (text) => this.section("Warps").locator("input").fill(text);
    bufferFields = () =>
        this.section("Buffer")
            .locator("input")
            .evaluateAll((inputs) => inputs.map(({ value }) => value));

    /** Whether the middle of an element can be seen as the page is scrolled now. */
    isInView = (selector) =>
        this.frame.locator(selector).evaluate((element) => {
            const { x, y, width, height } = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        });

    async submit(section, fields) {
        for (const [name, text] of Object.entries(fields))
            await this.section(section).locator(`input[name=${name}]`).fill(String(text));
        await this.section(section).locator("input").first().press("Enter");
    }

    colourBy = (expression) => this.submit("Focused block", { expression });
    readBuffer = (expression, count = "", row = "") => this.submit("Buffer", { expression, count, row });

    async addWatch(expression) {
        await this.submit("Watches", { expression });
        await this.frame.getByLabel(`Remove ${expression}`, { exact: true }).waitFor();
    }

    async removeWatch(expression) {
        const button = this.frame.getByLabel(`Remove ${expression}`, { exact: true });
        await button.click();
        await button.waitFor({ state: "detached" });
    }

    countKeyboardLosses = () =>
        this.frame.locator("body").evaluate(() => {
            window.keyboardLosses = 0;
            window.onblur = () => window.keyboardLosses++;
        });
    keyboardLosses = () => this.frame.locator("body").evaluate(() => window.keyboardLosses);

    /** The middle of a cell on a section's canvas, whose cursor has the size of one. */
    async middleOf(section, column, row) {
        const size = await this.section(section)
            .locator(".box.cursor")
            .evaluate((box) => box.offsetWidth);
        return { x: CANVAS_MARGIN + (column + 0.5) * size, y: CANVAS_MARGIN + (row + 0.5) * size };
    }

    async clickBlock(column, row = 0) {
        await this.section("Grid")
            .locator("canvas")
            .click({ position: await this.middleOf("Grid", column, row) });
    }

    /** As "r,g,b", from near the corner of a large cell, clear of any letter. */
    async colourOf(section, column, row, offset = -12) {
        const { x, y } = await this.middleOf(section, column, row);
        const read = (canvas, [left, top]) =>
            canvas.getContext("2d").getImageData(left, top, 1, 1).data.slice(0, 3).join();
        return this.section(section)
            .locator("canvas")
            .evaluate(read, [x + offset, y + offset]);
    }
}
