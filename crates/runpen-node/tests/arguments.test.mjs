import assert from "node:assert/strict";
import { test } from "node:test";

import { Workspace } from "runpen";

import { open } from "./support.mjs";

test("a wrong option of a workspace is named", () => {
  for (const [options, name, message] of [
    ["python", "TypeError", /^options must be an object/],
    [{ timeout: 5 }, "TypeError", /^options\.timeout is unknown: .*timeoutMs/],
    [{ timeoutMs: "5" }, "TypeError", /^options\.timeoutMs must be a number, not '5'/],
    [{ timeoutMs: NaN }, "RangeError", /^options\.timeoutMs/],
    [{ memory: "lots" }, "TypeError", /^options\.memory: expected a size/],
    [{ memory: 256 }, "TypeError", /^options\.memory: expected at least 1MiB/],
    [{ limits: { toolCalls: -1 } }, "RangeError", /^options\.limits\.toolCalls/],
    [{ language: "ruby" }, "TypeError", /^options\.language: .*ruby/],
    [{ engines: "wasi" }, "TypeError", /^options\.engines must be an array/],
    [{ engines: ["v9"] }, "TypeError", /no engine named 'v9'/],
    [{ unconfined: true }, "TypeError", /options\.unconfined need the subprocess engine/],
    [{ env: { A: 1 } }, "TypeError", /^options\.env\.A must be a string/],
    [{ mounts: { "/w": { path: ".", mode: "w" } } }, "TypeError", /mounts\.\/w\.mode must be one/],
    [{ mounts: { "/w": { mode: "rw" } } }, "TypeError", /either path or files/],
    [{ mounts: { "/w": "/no/such/folder" } }, "Error", /cannot mount \/no\/such\/folder/],
    [{ tools: [() => {}] }, "TypeError", /^options\.tools must be an object/],
    [{ tools: { a: {} } }, "TypeError", /^options\.tools\.a\.execute must be a function/],
    [
      { tools: { a: { execute() {}, needsApproval: true } } },
      "TypeError",
      /needsApproval is unknown/,
    ],
    [{ policy: { pre_op() {} } }, "TypeError", /^options\.policy\.pre_op is unknown/],
    [{ policy: {} }, "TypeError", /^options\.policy must have one of/],
    [{ toolServers: { a: { comand: "x" } } }, "TypeError", /^options\.toolServers: .*comand/],
  ]) {
    assert.throws(() => new Workspace(options), { name, message });
  }
});

test("every limit can be set", async (t) => {
  const sizes = ["output", "heldBytes", "diskGrowth", "sourceBytes", "valueBytes"];
  const counts = ["valueDepth", "filesCreated", "openFiles", "toolCalls", "toolCallsInFlight"];
  const entries = [...sizes.map((name) => [name, "1MiB"]), ...counts.map((name) => [name, 50])];
  const result = await open(t, { limits: Object.fromEntries(entries) }).eval("'x' * (2 << 20)");
  assert.match(result.error, /limits\.valueBytes/);
});

test("a wrong argument of a call rejects, and is named", async (t) => {
  const workspace = open(t);
  for (const [call, message] of [
    [workspace.run(), /^code must be a string, not undefined/],
    [workspace.run("1", { inputs: {} }), /^options\.inputs is unknown/],
    [workspace.run("1", { args: [1] }), /^options\.args\[0\] must be a string/],
    [workspace.eval("1", { stdin: 1 }), /^options\.stdin must be a string or a Uint8Array/],
    [workspace.eval("1", { signal: new AbortController() }), /^options\.signal must be/],
    [workspace.eval("1", { inputs: new Map() }), /^options\.inputs must be an object/],
    [workspace.readFile(3), /^path must be a string/],
    [workspace.toolDefinitions("gemini"), /^format must be one of/],
    [workspace.toolStubs("ruby"), /^language: /],
  ].map(([call, message]) => [call.catch((error) => error), message])) {
    const error = await call;
    assert.ok(error instanceof TypeError, String(message));
    assert.match(error.message, message);
  }
});
