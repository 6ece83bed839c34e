"""Record what the test files of Vitest, Jest and node:test run. `injected/` is the part that runs in Node."""
