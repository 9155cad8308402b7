import assert from "node:assert/strict";
import { test } from "node:test";

import { open, valueOf } from "./support.mjs";

test("preOp governs files and tools, and the host's own reads", async (t) => {
  class Rules {
    limit = 100;
    async preOp({ path, tool, args, data }) {
      if (path?.endsWith(".env")) return { deny: "it holds secrets" };
      if (tool && args.cents > this.limit && data !== "boss") return { deny: "too much" };
    }
  }
  const workspace = open(t, {
    mounts: { "/w": { files: { ".env": "KEY=1", open: "text" } } },
    tools: { refund: () => "paid" },
    policy: new Rules(),
  });
  assert.equal(await valueOf(workspace, "open('open').read()"), "text");
  assert.match((await workspace.eval("open('.env')")).error, /PermissionError/);
  await assert.rejects(workspace.readFile("/w/.env"), { code: "EACCES" });
  assert.equal(await workspace.readFile("/w/open", "utf8"), "text");
  const refund = "import tools; tools.refund(cents=500)";
  assert.match((await workspace.eval(refund)).error, /too much/);
  assert.equal(await valueOf(workspace, refund, { data: "boss" }), "paid");
});

test("route chooses the engine", async (t) => {
  const route = ({ code }) => (code.includes("host") ? "subprocess" : null);
  const workspace = open(t, { engines: ["wasi", "subprocess"], policy: { route } });
  assert.equal((await workspace.run("'host'")).engine, "subprocess");
  assert.equal((await workspace.run("'guest'")).engine, "wasi");
});

test("preSession keeps a variable out of a session", async (t) => {
  const preSession = ({ key }) => (key === "B" ? { deny: "no" } : undefined);
  const session = open(t, { language: "bash", policy: { preSession } }).session();
  await session.eval("A=1; B=2");
  assert.equal((await session.eval('echo "$A,$B"')).stdout, "1,\n");
});

test("a hook that denies, fails or gives another shape stops the command", async (t) => {
  for (const [preCommand, reason] of [
    [({ command }) => ({ deny: `no ${command}` }), /no python3/],
    [() => Promise.reject(new Error("broken")), /preCommand failed: broken/],
    [() => false, /returned false/],
    [() => true, /returned true/],
  ]) {
    const result = await open(t, { policy: { preCommand } }).eval("print('ran')");
    assert.deepEqual([result.outcome, result.exitCode, result.stdout], ["denied", 126, ""]);
    assert.match(result.stderr, reason);
  }
});
