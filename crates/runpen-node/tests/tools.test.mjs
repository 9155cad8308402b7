import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { z } from "zod";

import { commandOf, descendantsOf, isRunning, open, valueOf } from "./support.mjs";

const COMMAND = fileURLToPath(new URL("../node_modules/.bin/runpen", import.meta.url));

/** The message of the `ToolError` that a Python expression raises. */
function failureOf(workspace, call) {
  const code = `import tools\ntry: ${call}\nexcept tools.ToolError as e: message = str(e)\nmessage`;
  return valueOf(workspace, code);
}

test("sync and async functions are tools in every language", async (t) => {
  const tools = { add: ({ a, b }) => a + b, later: { execute: async () => "done" } };
  const workspace = open(t, { tools });
  const python = "import tools; [tools.add(a=1, b=2), tools.later()]";
  assert.deepEqual(await valueOf(workspace, python), [3, "done"]);
  assert.equal(await valueOf(workspace, "tools.add({ a: 1, b: 2 })", { language: "js" }), 3);
  const shell = await workspace.run(`tools add '{"a": 1, "b": 2}'`, { language: "bash" });
  assert.equal(shell.stdout, "3\n");
});

test("whatever goes wrong in a tool is the guest's ToolError", async (t) => {
  const tools = {
    throws() {
      throw new Error("no luck");
    },
    rejects: () => Promise.reject("a string"),
    odd: () => Promise.reject(Object.create(null)),
    leaks: () => ({ method() {} }),
  };
  const workspace = open(t, { tools });
  assert.equal(await failureOf(workspace, "tools.throws()"), "no luck");
  assert.equal(await failureOf(workspace, "tools.rejects()"), "a string");
  assert.match(await failureOf(workspace, "tools.odd()"), /no message/);
  assert.match(await failureOf(workspace, "tools.leaks()"), /the result\.method cannot cross/);
});

test("a JSON Schema checks arguments", async (t) => {
  const inputSchema = { type: "object", properties: { id: { type: "integer" } }, required: ["id"] };
  const workspace = open(t, { tools: { get: { inputSchema, execute: () => assert.fail() } } });
  assert.match(await failureOf(workspace, "tools.get(id='1')"), /invalid arguments for get/);
});

test("a zod schema gives the stub, and its defaults and refinements apply", async (t) => {
  const inputSchema = z.object({
    to: z.email(),
    cents: z.int().refine(async (cents) => cents % 5 === 0, "must be a multiple of 5"),
    note: z.string().default("none"),
    serial: z.bigint().optional(),
  });
  const pay = { description: "Pays.", inputSchema, outputSchema: z.string() };
  const workspace = open(t, { tools: { pay: { ...pay, execute: ({ note }) => note } } });
  assert.match(await workspace.toolStubs(), /def pay\(.*to: str.*cents: int.*\) -> str.*Pays\./s);
  assert.match(await workspace.toolStubs("typescript"), /cents: number/);
  const call = (to, cents) => `tools.pay(to='${to}', cents=${cents})`;
  assert.equal(await valueOf(workspace, `import tools; ${call("a@example.com", 5)}`), "none");
  assert.match(await failureOf(workspace, call("a@example.com", 7)), /cents: must be a multiple/);
  assert.match(await failureOf(workspace, call("nobody", 5)), /invalid arguments/);
});

test("a Standard Schema with no JSON Schema still checks", async (t) => {
  const issues = [{ message: "too small", path: [{ key: "n" }] }];
  const validate = ({ n }) => (n > 0 ? { value: n * 2 } : { issues });
  const inputSchema = { "~standard": { version: 1, vendor: "test", validate } };
  const workspace = open(t, { tools: { twice: { inputSchema, execute: (n) => n } } });
  assert.equal(await valueOf(workspace, "import tools; tools.twice(n=2)"), 4);
  assert.equal(await failureOf(workspace, "tools.twice(n=0)"), "invalid arguments: n: too small");
});

test("a tool knows the call that it serves", async (t) => {
  const storage = new AsyncLocalStorage();
  const who = (_, { data, session, timeLeftMs }) => [
    data,
    session,
    storage.getStore(),
    timeLeftMs > 0,
  ];
  const workspace = open(t, { tools: { who } });
  const ask = (name) =>
    storage.run(name, () => {
      return valueOf(workspace.session(name), "import tools; tools.who()", { data: name });
    });
  assert.deepEqual(await Promise.all([ask("a"), ask("b")]), [
    ["a", "a", "a", true],
    ["b", "b", "b", true],
  ]);
});

test("a tool that hangs ends with its call, and is told", async (t) => {
  let told;
  const hang = (_, { signal }) => (told = once(signal, "abort"));
  const result = await open(t, { tools: { hang } }).run("import tools; tools.hang()", {
    timeoutMs: 1000,
  });
  assert.equal(result.outcome, "timed_out");
  assert.equal((await told)[0].type, "abort");
});

test("tool calls run side by side, and may use the workspace", async (t) => {
  const arrived = [];
  async function meet({ n }) {
    await new Promise((resolve) => arrived.push(resolve) === 3 && arrived.forEach((go) => go()));
    await session.writeFile(`/tmp/${n}`, "");
    return valueOf(workspace, "n * 2", { inputs: { n } });
  }
  const workspace = open(t, { tools: { meet } });
  const session = workspace.session("s", { language: "js" });
  const code = "Promise.all([1, 2, 3].map((n) => tools.meet({ n })))";
  assert.deepEqual(await valueOf(session, code), [2, 4, 6]);
  assert.deepEqual(await session.listDir("/tmp"), ["1", "2", "3"]);
});

test("a tool server serves guests, and stops with its workspace", async (t) => {
  const inner = { command: process.execPath, args: [COMMAND, "mcp"] };
  const workspace = open(t, { toolServers: { inner } });
  const reply = await valueOf(workspace, "import tools; tools.inner.run_code(code='6 * 7')");
  assert.match(JSON.stringify(reply), /42/);
  assert.match(await workspace.toolStubs(), /run_code/);
  const server = descendantsOf(process.pid).find((pid) => commandOf(pid).includes(COMMAND));
  assert.ok(isRunning(server));
  await workspace.close();
  assert.ok(!isRunning(server));
});

test("a tool server that cannot start is a warning, and a ToolError", async (t) => {
  const warned = once(process, "warning");
  const workspace = open(t, { toolServers: { gone: { command: "/no/such/program" } } });
  const result = await workspace.eval("import tools; tools.gone.anything()");
  assert.match(result.error, /gone/);
  assert.match((await warned)[0].message, /gone/);
});
