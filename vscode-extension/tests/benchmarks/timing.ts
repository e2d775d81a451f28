export function report(what, milliseconds) {
    const sorted = milliseconds.toSorted((one, other) => one - other);
    const [median, worst] = [sorted[sorted.length >> 1], sorted.at(-1)];
    console.log(`${what}: median ${median.toFixed(1)} ms, worst ${worst.toFixed(1)} ms of ${sorted.length}`);
}

/** The length of each frame, while an arrow key is pressed in every one. At 60 a second, none is shorter than 16.7 ms. */
export function framesWhileKeyRepeats(map) {
    return map.evaluate(async (element) => {
        element.focus();
        const lengths = [];
        let last = await new Promise(requestAnimationFrame);
        for (let press = 0; press < 120; press++) {
            element.dispatchEvent(new KeyboardEvent("keydown", { key: press < 60 ? "ArrowRight" : "ArrowLeft" }));
            const now = await new Promise(requestAnimationFrame);
            lengths.push(now - last);
            last = now;
        }
        return lengths;
    });
}
