// What the tests share.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Workspace } from "runpen";

/** The folder that has `node_modules`. */
export const PROJECT = fileURLToPath(new URL("..", import.meta.url));

/** Each prints `ready`, then computes until it is stopped. */
export const SPIN = {
  python: "print('ready', flush=True)\nwhile True: pass",
  javascript: "console.log('ready'); await new Promise((go) => setTimeout(go, 1)); for (;;);",
  bash: "echo ready; while :; do :; done",
};

/** A workspace that is closed when the test `t` ends. */
export function open(t, options) {
  const workspace = new Workspace(options);
  t.after(() => workspace.close());
  return workspace;
}

/** A folder with these files, that is removed when the test `t` ends. */
export function folder(t, files = {}) {
  const path = mkdtempSync(join(tmpdir(), "runpen-"));
  t.after(() => rmSync(path, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(path, name), content);
  return path;
}

/** The value of an evaluation that must succeed. */
export async function valueOf(scope, code, options) {
  const result = await scope.eval(code, options);
  assert.ok(result.ok, result.text);
  return result.value;
}

/** Starts Node, and ends it with the test `t` at the latest. */
export function startNode(t, args) {
  const child = spawn(process.execPath, args, { cwd: PROJECT });
  t.after(() => child.kill("SIGKILL"));
  child.exited = once(child, "exit");
  return child;
}

export async function finish(child, input = "") {
  child.stdin.end(input);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
  const [code, signal] = await child.exited;
  return { code, signal, stdout, stderr };
}

/** Empty once the process has gone. */
function readProc(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** The parent of a process that is running. */
function parentOf(pid) {
  const stat = readProc(pid, "stat");
  const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return stat === "" || state === "Z" ? undefined : Number(parent);
}

export function commandOf(pid) {
  return readProc(pid, "cmdline").split("\0");
}

export function descendantsOf(pid) {
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const children = all.filter((it) => parentOf(it) === pid);
  return [...children, ...children.flatMap(descendantsOf)];
}

export function isRunning(pid) {
  return parentOf(pid) !== undefined;
}

export async function eventually(condition, what) {
  const deadline = Date.now() + 20_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `it never came true that ${what}`);
    await sleep(20);
  }
}
