import { defineConfig } from 'vitest/config';

/** Suites that need more than Node and git. Each has a folder under test/ and an npm script of its own. */
const HEAVY = { agents: 120_000, frameworks: 120_000, browser: 120_000, services: 120_000, long: 1_800_000 };

const suite = (name, timeout, files) => ({ test: { name, testTimeout: timeout, hookTimeout: timeout, ...files } });

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      suite('core', 60_000, {
        include: ['test/**/*.test.ts'],
        exclude: ['**/node_modules/**', ...Object.keys(HEAVY).map((name) => `test/${name}/**`)],
      }),
      ...Object.entries(HEAVY).map(([name, timeout]) =>
        suite(name, timeout, { include: [`test/${name}/**/*.test.ts`] }),
      ),
    ],
  },
});
