import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";

import { Workspace } from "runpen";

import { open, SPIN, valueOf } from "./support.mjs";

const SHOUT = {
  python: "import sys; print(sys.stdin.read().upper(), sys.argv[1])",
  javascript:
    "console.log(require('fs').readFileSync(0, 'utf8').toUpperCase(), process.argv.at(-1))",
  bash: 'echo "$(tr a-z A-Z) $1"',
};
const DEFAULT_ENGINES = { python: "wasi", javascript: "boa", bash: "shell" };

for (const [language, code] of Object.entries(SHOUT)) {
  for (const engine of [DEFAULT_ENGINES[language], "subprocess"]) {
    test(`${language} runs on ${engine}`, async (t) => {
      const workspace = open(t, { engines: [engine] });
      const result = await workspace.run(code, { language, stdin: "hi", args: ["you"] });
      assert.deepEqual([result.stdout, result.ok, result.engine], ["HI you\n", true, engine]);
    });
  }
}

test("require and import give the same class", () => {
  assert.equal(createRequire(import.meta.url)("runpen").Workspace, Workspace);
});

test("a file's extension gives its language", async (t) => {
  const files = { "main.ts": "const n: number = 42; console.log(n)" };
  const workspace = open(t, { mounts: { "/w": { files } } });
  assert.equal((await workspace.run({ file: "/w/main.ts" })).stdout, "42\n");
});

test("a guest's failure is a result", async (t) => {
  const result = await open(t).eval("print('before'); 1 / 0");
  assert.deepEqual([result.ok, result.outcome, result.exitCode], [false, "exited", 1]);
  assert.equal(result.stdout, "before\n");
  assert.match(result.error, /^ZeroDivisionError/);
  assert.match(result.text, /ZeroDivisionError/);
});

test("stdoutBytes is exact", async (t) => {
  const workspace = open(t);
  const result = await workspace.run("import sys; sys.stdout.buffer.write(b'a\\xff')");
  assert.deepEqual([result.stdout, result.stdoutBytes], ["a\ufffd", Buffer.from([97, 255])]);
  assert.deepEqual((await workspace.run("print('é')")).stdoutBytes, Buffer.from("é\n"));
});

test("a call's settings go over the workspace's", async (t) => {
  const workspace = open(t, { language: "bash", env: { A: "a", B: "b" }, limits: { output: 200 } });
  const result = await workspace.run("echo $A$B $PWD; seq 1000", { env: { B: "c" }, cwd: "/" });
  assert.match(result.stdout, /^ac \/\n/);
  assert.ok(result.truncated);
  assert.ok(!(await workspace.run("seq 1000", { limits: { output: "1MiB" } })).truncated);
});

test("a limit names its option", async (t) => {
  const workspace = open(t);
  const slow = await workspace.eval(SPIN.python, { timeoutMs: 100 });
  assert.deepEqual([slow.outcome, slow.exitCode], ["timed_out", 124]);
  assert.match(slow.stderr, /raise it with timeoutMs/);
  const large = await workspace.run("x = bytearray(100 << 20)", { memory: "64MiB" });
  assert.equal(large.outcome, "out_of_memory");
  await assert.rejects(workspace.run("1 + 1", { limits: { sourceBytes: 2 } }), {
    name: "RangeError",
    message: /limits\.sourceBytes/,
  });
});

test("a session keeps variables for each language, and one /tmp", async (t) => {
  const workspace = open(t);
  const session = workspace.session("chat");
  await valueOf(session, "x = 6; open('/tmp/n', 'w').close()");
  assert.equal((await session.eval("ls /tmp", { language: "bash" })).stdout, "n\n");
  assert.equal(await valueOf(workspace.session("chat"), "x * 7"), 42);
  assert.match((await workspace.session().eval("x")).error, /NameError/);
  assert.ok((await workspace.sessions()).includes("chat"));

  await session.close();
  assert.ok(!(await workspace.sessions()).includes("chat"));
  await assert.rejects(session.eval("x"), { code: "ERR_RUNPEN_CLOSED" });
});

test("a session's calls run in the order in which they were made", async (t) => {
  const session = open(t).session("order", { language: "javascript" });
  const numbers = Array.from({ length: 100 }, (_, index) => index);
  session.eval("const seen = []");
  for (const n of numbers) session.eval("seen.push(n)", { inputs: { n } });
  assert.deepEqual(await valueOf(session, "seen"), numbers);
});

test("many calls at once each get their own answer", async (t) => {
  const numbers = Array.from({ length: 300 }, (_, index) => index);
  const calls = numbers.map((n) => valueOf(open(t), "n", { inputs: { n } }));
  assert.deepEqual(await Promise.all(calls), numbers);
});

test("the host's own WebAssembly still traps after a guest has run", async (t) => {
  assert.equal(await valueOf(open(t), "1"), 1);
  // (module (memory 0) (func (export "f") (drop (i32.load (i32.const 0)))))
  const hex =
    "0061736d01000000010401600000030201000503010000070501016600000a0a01080041002802001a0b";
  const { instance } = await WebAssembly.instantiate(Buffer.from(hex, "hex"));
  assert.throws(() => instance.exports.f(), WebAssembly.RuntimeError);
});
