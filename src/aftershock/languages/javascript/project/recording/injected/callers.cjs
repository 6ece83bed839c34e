// Tell what a tool does for itself from what it does for the project's code, by the nearer of the two on the stack.
"use strict";

const COMPILERS = "tsx|ts-node|ts-jest|babel-jest|esbuild-jest|esbuild-register|@swc-node|@jest/transform|jest-runtime";
const RUNNERS = "jest(-[\\w-]+)?|@jest|vitest|@vitest|vite|vite-node|rolldown|tinypool|tinyexec|fb-watchman";
const HELPERS = "source-map-support|@cspotcode|sass-embedded|istanbul-[\\w-]+|v8-to-istanbul|tinyglobby|fdir";
const NODE = "^node:internal/(modules|source_map|assert|test_runner/(runner|coverage))";

const COMPILER = new RegExp(`/node_modules/(${COMPILERS})/`);
const TOOL = new RegExp(`/node_modules/(${COMPILERS}|${RUNNERS}|${HELPERS})/|${NODE}`);

function frames() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.prepareStackTrace = (_, sites) => sites;
    Error.stackTraceLimit = 200;
    return new Error().stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function isCalledBy(tools) {
  for (const frame of frames()) {
    if (frame.isAsync()) break; // a test that returned a library's promise is no longer among those who wait
    const file = (frame.getFileName() || "").replace(/\\/g, "/");
    if (tools.test(file)) return true;
    if (file && !/^node:|\/node_modules\/|\/recording\/injected\//.test(file)) break;
  }
  return false;
}

module.exports = { isCompiler: () => isCalledBy(COMPILER), isTool: () => isCalledBy(TOOL) };
//# sourceURL=node:internal/aftershock/callers
