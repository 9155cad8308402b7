// The `tools` global, and the calls that it has in flight.
"use strict";

const { toPlain } = require("./values");

/** The failure of a tool, with the tool's own message. */
class ToolError extends Error {}
Object.defineProperty(ToolError.prototype, "name", {
  value: "ToolError",
  writable: true,
  configurable: true,
});

/** @typedef {{ resolve: Callback, reject: Callback, error: Error }} Call */
/** @type {Map<number, Call>} Calls that have not finished. */
const calls = new Map();
/** @type {Map<number, [string, unknown]>} Those of them that the host has no room for yet. */
const queued = new Map();
let nextId = 0;
/** @type {Job["limits"]} */
let limits;

/** @param {string} name @param {unknown} args */
function call(name, args) {
  // Made now, so that its stack shows the caller.
  const error = new ToolError();
  return new Promise((resolve, reject) => {
    const plain = toPlain(args ?? {}, limits, true);
    const id = nextId++;
    calls.set(id, { resolve, reject, error });
    if (queued.size > 0 || !offer(id, name, plain)) queued.set(id, [name, plain]);
  });
}

/** False if the host has no room for the call yet. @param {number} id @param {string} name @param {unknown} args */
function offer(id, name, args) {
  try {
    return native.call("tool_start", id, name, args);
  } catch (message) {
    settle(id, false, `${message}`);
    return true;
  }
}

/** @param {number} id @param {boolean} ok @param {unknown} value or the failure's message */
function settle(id, ok, value) {
  const { resolve, reject, error } = calls.get(id);
  calls.delete(id);
  if (ok) resolve(value);
  else
    reject(Object.defineProperty(error, "message", { value, writable: true, configurable: true }));
}

/**
 * Waits until a call has finished or `seconds` have passed, and settles the promises of all that
 * have. With no call in flight this is a sleep.
 * @param {number | null} seconds
 */
function wait(seconds) {
  for (const [id, ok, value] of native.call("wait", seconds)) settle(id, ok, value);
  for (const [id, [name, args]] of queued) {
    if (!offer(id, name, args)) break;
    queued.delete(id);
  }
}

/** Forgets the calls of an earlier job, which the host has dropped. @param {Job} job */
function begin(job) {
  limits = job.limits;
  if (calls.size > 0) {
    calls.clear();
    queued.clear();
  }
}

/** The `tools` object. It asks the host for their names, so it is made on first use. */
function makeTools() {
  const tools = Object.defineProperty({}, "ToolError", { value: ToolError });
  for (const name of native.call("tools")) {
    const { [name]: value } = { [name]: (/** @type {unknown} */ args) => call(name, args) };
    Object.defineProperty(tools, name, { value, enumerable: true, writable: true });
  }
  return tools;
}

module.exports = { ToolError, begin, busy: () => calls.size > 0, makeTools, wait };
