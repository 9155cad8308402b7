import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";

import { descendantsOf, eventually, finish, isRunning } from "./support.mjs";
import { open, SPIN, startNode, valueOf } from "./support.mjs";

/** Longer than a test may take, so that only what is being tested can stop a guest. */
const timeoutMs = 600_000;

function startScript(t, body) {
  const code = `import { Workspace } from "runpen"; const SPIN = ${JSON.stringify(SPIN)}; ${body}`;
  return startNode(t, ["--expose-gc", "--input-type=module", "--eval", code]);
}

for (const [language, code] of Object.entries(SPIN)) {
  for (const engines of [[], ["subprocess"]]) {
    test(`a timer aborts ${language} that computes, on ${engines[0] ?? "its default engine"}`, async (t) => {
      const controller = new AbortController();
      const reason = new Error("enough");
      const onOutput = () => void setTimeout(() => controller.abort(reason), 50);
      const options = { language, timeoutMs, onOutput, signal: controller.signal };
      await assert.rejects(open(t, { engines }).run(code, options), (thrown) => thrown === reason);
      assert.equal(getEventListeners(controller.signal, "abort").length, 0);
    });
  }
}

test("a signal that is aborted already runs nothing", async (t) => {
  const session = open(t).session();
  await assert.rejects(session.eval("x = 1", { signal: AbortSignal.abort() }), {
    name: "AbortError",
  });
  assert.match((await session.eval("x")).error, /NameError/);
});

test("a session outlives an abort, and a call that waits for it can be aborted", async (t) => {
  const session = open(t, { timeoutMs }).session();
  await valueOf(session, "x = 42");
  const controller = new AbortController();
  const running = session.eval(SPIN.python, { signal: controller.signal });
  const waiting = session.eval("x = 0", { signal: AbortSignal.timeout(200) });
  await assert.rejects(waiting, { name: "TimeoutError" });
  controller.abort();
  await assert.rejects(running, { name: "AbortError" });
  assert.equal(await valueOf(session, "x"), 42);
});

test("closing stops what runs, and refuses more", async (t) => {
  const workspace = open(t, { timeoutMs });
  const session = workspace.session();
  const result = await session.eval(SPIN.python, { onOutput: () => void workspace.close() });
  assert.equal(result.outcome, "cancelled");
  await assert.rejects(workspace.run("1"), { code: "ERR_RUNPEN_CLOSED" });
  await session.close();
});

test("closing a session stops its call, and no other", async (t) => {
  const workspace = open(t, { timeoutMs, tools: { close: () => session.close() } });
  const session = workspace.session();
  const closeIt = () => valueOf(workspace.session(), "import tools; tools.close(); 42");
  let other;
  const result = await session.eval(SPIN.python, { onOutput: () => void (other ??= closeIt()) });
  assert.deepEqual([result.outcome, await other], ["cancelled", 42]);
});

test("a workspace that is left open does not keep Node alive", async (t) => {
  const child = startScript(
    t,
    `const session = new Workspace({ tools: { f: () => 1 } }).session();
    for (const language of ["js", "py"]) console.log((await session.eval("7", { language })).value);`,
  );
  assert.deepEqual(await finish(child), { code: 0, signal: null, stdout: "7\n7\n", stderr: "" });
});

test("a workspace that is dropped is collected, though its tool refers to it", async (t) => {
  const child = startScript(
    t,
    `const registry = new FinalizationRegistry(() => process.exit(0));
    await (async () => {
      const workspace = new Workspace({ tools: { f: () => workspace.sessions() } });
      registry.register(workspace);
      await workspace.session().eval("import tools; tools.f()");
    })();
    setInterval(gc, 10);
    setTimeout(() => process.exit(1), 20_000);`,
  );
  assert.equal((await finish(child)).code, 0);
});

for (const how of ["SIGINT", "SIGKILL", "process.exit"]) {
  test(`nothing outlives ${how}`, async (t) => {
    const child = startScript(
      t,
      `const args = ["node_modules/.bin/runpen", "mcp"];
      const toolServers = { inner: { command: process.execPath, args } };
      const served = new Workspace({ toolServers });
      await served.toolStubs();
      const spin = (workspace) => Object.entries(SPIN).map(([language, code]) =>
        new Promise((onOutput) => workspace.run(code, { language, onOutput })));
      await Promise.all([served, new Workspace({ engines: ["subprocess"] })].flatMap(spin));
      console.log("ready");
      process.stdin.on("data", () => process.exit(3));`,
    );
    await once(child.stdout, "data");
    const descendants = descendantsOf(child.pid);
    assert.ok(descendants.length >= 6, `it has ${descendants.length} processes`);
    if (how === "process.exit") child.stdin.write("now");
    else child.kill(how);
    assert.deepEqual(await child.exited, how === "process.exit" ? [3, null] : [null, how]);
    await eventually(() => !descendants.some(isRunning), "its processes ended");
  });
}

test("a worker thread's guests end with it, and the main thread's go on", async (t) => {
  const code = `const { Workspace } = require("runpen");
    const { parentPort, workerData } = require("node:worker_threads");
    const onOutput = () => parentPort.postMessage("ready");
    new Workspace({ timeoutMs: ${timeoutMs} }).run(workerData, { onOutput });`;
  const worker = new Worker(code, { eval: true, workerData: SPIN.python });
  await once(worker, "message");
  await worker.terminate();
  await eventually(async () => {
    const before = process.cpuUsage();
    await sleep(500);
    return process.cpuUsage(before).user < 5000;
  }, "the process is idle");
  assert.equal(await valueOf(open(t), "6 * 7"), 42);
});

test("many calls share one listener on their signal, which stops them all", async (t) => {
  const session = open(t, { timeoutMs }).session();
  const stop = new AbortController();
  const calls = Array.from({ length: 20 }, () =>
    session.eval(SPIN.python, { signal: stop.signal }),
  );
  assert.equal(getEventListeners(stop.signal, "abort").length, 1);
  stop.abort();
  await Promise.all(calls.map((call) => assert.rejects(call, { name: "AbortError" })));
});
