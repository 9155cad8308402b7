import assert from "node:assert/strict";
import { test } from "node:test";

import { open, valueOf } from "./support.mjs";

const EXACT = [
  [null, true, "", "é\0😀", 0, -0, 1.5, 1e-7, 2 ** 53 - 1, 2 ** 60, 1e300],
  [NaN, Infinity, -Infinity, 2n ** 64n, -(10n ** 40n), new Uint8Array([0, 255]), [], {}],
  [{ $bytes: "AA==" }, { $map: { $int: "1" } }, JSON.parse('{"__proto__": {"admin": true}}')],
].flat();

for (const language of ["python", "javascript"]) {
  test(`values cross exactly, to ${language} and through a tool`, async (t) => {
    const workspace = open(t, { language, tools: { echo: ({ x }) => x } });
    const code = language === "python" ? "import tools; tools.echo(x=x)" : "tools.echo({ x })";
    assert.deepEqual(await valueOf(workspace, code, { inputs: { x: EXACT } }), EXACT);
  });
}

test("an integer too long for decimal crosses", async (t) => {
  const x = 1n << 2_000_000n;
  assert.ok((await valueOf(open(t), "-x", { inputs: { x } })) === -x);
});

test("a large value crosses", async (t) => {
  const x = Array.from({ length: 30_000 }, (_, id) => ({ id, text: "x".repeat(100) }));
  assert.deepEqual(await valueOf(open(t), "x", { inputs: { x } }), x);
});

test("JavaScript's other types arrive as the nearest plain one", async (t) => {
  class Row {
    id = 1;
  }
  const x = [1, 2 ** 60, 3n, Buffer.from("ab").subarray(1), new Date(0), new Map([["a", 1]])];
  x.push(new Set([1]), new Float64Array([0.5]), new Row(), { gone: undefined }, undefined);
  assert.equal(
    await valueOf(open(t), "repr(x)", { inputs: { x } }),
    "[1, 1.152921504606847e+18, 3, b'b', '1970-01-01T00:00:00.000Z', {'a': 1}, [1], [0.5], {'id': 1}, {}, None]",
  );
});

test("no value differs from null, and what cannot cross is printed", async (t) => {
  const workspace = open(t);
  assert.equal(await valueOf(workspace, "x = 1"), undefined);
  assert.equal(await valueOf(workspace, "null", { language: "js" }), null);
  const printed = await workspace.eval("range(3)");
  assert.deepEqual([printed.value, printed.valueIsPrinted], ["range(0, 3)", true]);
});

test("an input that cannot cross is named", async (t) => {
  const workspace = open(t);
  const cycle = {};
  cycle.self = cycle;
  const deep = Array.from({ length: 10_000 }).reduce((inner) => [inner], []);
  for (const [x, message] of [
    [{ rows: [0, () => {}] }, /^options\.inputs\.x\.rows\[1\] .* it is a function/],
    [cycle, /x\.self .* contains itself/],
    [Promise.resolve(), /instance of Promise/],
    [new Map([[1, 2]]), /key that is not a string/],
    ["\ud800", /lone surrogate/],
    [deep, /over 200 deep/],
  ]) {
    await assert.rejects(workspace.eval("x", { inputs: { x } }), { name: "TypeError", message });
  }
});
