import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

export default defineConfig({
  test: {
    // A Gateway mostly waits, on its prompts and on Telegram's rate limit, so even two cores serve two workers.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // Limits only end a hang: no test measures time.
    testTimeout: 2 * MINUTE,
    hookTimeout: 10 * MINUTE,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/gateway/**"],
          setupFiles: ["test/support/seed.ts"],
        },
      },
      {
        extends: true,
        test: {
          name: "gateway",
          include: ["test/gateway/*.test.ts"],
          testTimeout: 5 * MINUTE,
        },
      },
    ],
  },
});
