import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { open, SPIN, valueOf } from "./support.mjs";

test("output comes while the guest runs, in whole characters, and the result has it too", async (t) => {
  let seen = "";
  const workspace = open(t, { tools: { seen: () => seen } });
  const code = `import os, time, tools
os.write(1, b'a\\xc3')
while tools.seen() != 'a': time.sleep(0.01)
os.write(1, b'\\xa9\\xc3')`;
  const result = await workspace.run(code, { onOutput: ({ text }) => (seen += text) });
  assert.deepEqual([result.ok, seen, result.stdout], [true, "aé\ufffd", "aé\ufffd"]);
});

test("a stream gives each stream's output, then the result", async (t) => {
  const texts = { stdout: "", stderr: "" };
  let last;
  for await (last of open(t)
    .session()
    .stream("import sys; print(1); print(2, file=sys.stderr); 3")) {
    if (last.type !== "result") texts[last.type] += last.text;
  }
  assert.deepEqual([texts, last.result.value], [{ stdout: "1\n", stderr: "2\n" }, 3]);
});

test("a slow reader holds the guest back, and loses nothing", async (t) => {
  let written = 0;
  const workspace = open(t, { tools: { wrote: () => ++written } });
  const code = "import tools\nfor _ in range(200): print('x' * 99_999); tools.wrote()";
  let length = 0;
  for await (const event of workspace.stream(code)) {
    if (length === 0) {
      await sleep(500);
      assert.ok(written < 100, `${written} lines were written`);
    }
    length += event.text?.length ?? 0;
  }
  assert.equal(length, 200 * 100_000);
});

test("leaving a stream stops its guest", async (t) => {
  const session = open(t, { timeoutMs: 600_000 }).session();
  for (const code of [SPIN.python, "while True: print('ready' * 1000)"]) {
    for await (const event of session.stream(code)) {
      assert.match(event.text, /^ready/);
      await sleep(100);
      break;
    }
    assert.equal(await valueOf(session, "1"), 1);
  }
});

test("an error in onOutput stops the guest, and is the call's", async (t) => {
  const error = new Error("the socket closed");
  const options = { timeoutMs: 600_000, onOutput: () => Promise.reject(error) };
  await assert.rejects(open(t).run(SPIN.python, options), (thrown) => thrown === error);
});
