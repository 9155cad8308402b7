// The programs that come with the package: its command, the example service and the manual's.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { finish, folder, PROJECT, SPIN, startNode } from "./support.mjs";

const COMMAND = "node_modules/.bin/runpen";

test("the command passes on input, output and the exit code", async (t) => {
  const args = [COMMAND, "run", "--lang", "bash", "-c", "python3 -c 'print(input())'; exit 7"];
  const { code, stdout } = await finish(startNode(t, args), "hi\n");
  assert.deepEqual([code, stdout], [7, "hi\n"]);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} cancels the command's guest`, async (t) => {
    const child = startNode(t, [COMMAND, "run", "--lang", "python", "-c", SPIN.python]);
    await once(child.stdout, "data");
    child.kill(signal);
    assert.deepEqual(await child.exited, [130, null]);
  });
}

test("the example service keeps its tenants apart", async (t) => {
  const child = startNode(t, ["examples/service.mjs", "0", folder(t), "k1=ada", "k2=bob"]);
  const url = String(await once(child.stdout, "data")).trim();
  const post = (key, body) => {
    const headers = { authorization: `Bearer ${key}` };
    return fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  };
  const text = async (key, code) => (await (await post(key, { code, session: "s" })).json()).text;

  await text("k1", "import os, tools; me = tools.whoami(); open('note', 'w').close()");
  assert.equal(await text("k1", "[me, os.listdir()]"), 'value: ["ada",["note"]]');
  assert.equal(
    await text("k2", "import os, tools; [tools.whoami(), os.listdir()]"),
    'value: ["bob",[]]',
  );
  assert.match(await text("k2", "me"), /NameError/);
  assert.equal((await post("k3", { code: "1" })).status, 401);
  assert.equal((await post("k1", { code: 1 })).status, 400);
});

test("each example of the manual runs, and prints what its comments say", async (t) => {
  const page = readFileSync(join(PROJECT, "node.md"), "utf8");
  const blocks = [...page.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
  assert.ok(blocks.length > 0);
  for (const block of blocks) {
    const stdout = [...block.matchAll(/\/\/ prints (.*\n)/g)].map(([, line]) => line).join("");
    const ran = await finish(startNode(t, ["--input-type=module", "--eval", block]));
    assert.deepEqual(ran, { code: 0, signal: null, stdout, stderr: "" }, block);
  }
});

test("a TypeScript program compiles against the types, and runs", async (t) => {
  const out = "compiled";
  const flags = `--strict --skipLibCheck --module node16 --target es2022 --outDir ${out}`.split(
    " ",
  );
  const sources = ["tests/typed.mts", "tests/typed.cts"];
  const compiled = await finish(startNode(t, ["node_modules/.bin/tsc", ...flags, ...sources]));
  assert.deepEqual([compiled.code, compiled.stdout], [0, ""]);
  for (const name of ["typed.mjs", "typed.cjs"]) {
    const ran = await finish(startNode(t, [join(out, name)]));
    assert.deepEqual([ran.code, ran.stdout], [0, "ok\n"], ran.stderr);
  }
});
