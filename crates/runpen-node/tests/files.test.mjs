import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { eventually, folder, open, valueOf } from "./support.mjs";

test("a bare path is read-only, and rw writes through", async (t) => {
  const path = folder(t, { a: "text" });
  const workspace = open(t, {
    mounts: { "/ro": pathToFileURL(path), "/rw": { path, mode: "rw" } },
  });
  assert.equal(await valueOf(workspace, "open('a').read()"), "text");
  assert.match((await workspace.eval("open('/ro/b', 'w')")).error, /Read-only/);
  await assert.rejects(workspace.writeFile("/ro/b", ""), { code: "EROFS", message: /"\/ro\/b"/ });
  await workspace.writeFile("/rw/new/b", "more");
  assert.equal(readFileSync(join(path, "new/b"), "utf8"), "more");
});

test("the host reads and writes a session's files", async (t) => {
  const workspace = open(t);
  const session = workspace.session();
  await session.writeFile("in/data", new Uint8Array([1, 2, 255]));
  await valueOf(
    session,
    "with open('out', 'wb') as f: f.write(open('in/data', 'rb').read()[::-1])",
  );
  assert.deepEqual(await session.readFile("/tmp/out"), Buffer.from([255, 2, 1]));
  await assert.rejects(session.readFile("out", { maxBytes: 2 }), { code: "EFBIG" });
  await session.removeFile("out");
  assert.deepEqual(await session.listDir("/tmp"), ["in"]);
  await assert.rejects(workspace.session().readFile("/tmp/in/data"), { code: "ENOENT" });
  await assert.rejects(workspace.writeFile("/tmp/lost", ""), /only a session would keep it/);
});

test("an overlay's changes are listed, then committed or discarded", async (t) => {
  const path = folder(t, { a: "old\n" });
  const workspace = open(t, { language: "bash", mounts: { "/w": { path, mode: "overlay" } } });
  await workspace.run("echo new > a; echo more > b");
  assert.deepEqual(await workspace.changes(), [
    { path: "/w/a", kind: "modified" },
    { path: "/w/b", kind: "added" },
  ]);
  assert.match(await workspace.diff(), /-old\n\+new\n/);
  assert.deepEqual(readdirSync(path), ["a"]);
  await workspace.commit();
  assert.equal(readFileSync(join(path, "a"), "utf8"), "new\n");

  await workspace.run("echo guest > a");
  writeFileSync(join(path, "a"), "the host\n");
  await assert.rejects(workspace.commit(), { code: "ERR_RUNPEN_CONFLICT", paths: ["/w/a"] });
  await workspace.discard();
  assert.deepEqual(await workspace.changes(), []);
});

test("what the host writes to an overlay is committed too", async (t) => {
  const path = folder(t);
  const workspace = open(t, { mounts: { "/w": { path, mode: "overlay" } } });
  await workspace.writeFile("/w/a", "text");
  assert.deepEqual(await workspace.changes(), [{ path: "/w/a", kind: "added" }]);
  await workspace.commit();
  assert.equal(readFileSync(join(path, "a"), "utf8"), "text");
});

test("closing releases the mounts", async (t) => {
  const path = folder(t);
  const target = (name) => realpath(`/proc/self/fd/${name}`).catch(() => undefined);
  const isHeld = async () =>
    (await Promise.all(readdirSync("/proc/self/fd").map(target))).includes(path);
  const workspace = open(t, { mounts: { "/w": path } });
  assert.equal(await valueOf(workspace.session(), "1"), 1);
  assert.ok(await isHeld());
  await workspace.close();
  await eventually(async () => !(await isHeld()), "the folder is released");
});
