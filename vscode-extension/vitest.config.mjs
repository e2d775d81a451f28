export default {
    test: {
        reporters: ["verbose"],
        fileParallelism: false,
        // Generous, since they only matter when something is broken.
        testTimeout: 120_000,
        hookTimeout: 180_000,
        expect: { poll: { timeout: 45_000, interval: 100 } },
    },
};
