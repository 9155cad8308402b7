// The driver of an engine that imitates Node. The engine calls `start`, then runs its microtasks
// and calls `step` in turn until that gives a reply.
"use strict";

const evaluate = require("./driver/evaluate");
const stack = require("./driver/stack");
const tools = require("./driver/tools");
const { isUnavailable } = require("./node/errors");
const { inspect } = require("./node/inspect/index");
const loop = require("./node/loop");
const modules = require("./node/modules");
const { beginProcess, exitWith, process } = require("./node/process");
const { flushStreams } = require("./node/streams");
require("./node/globals");

/** Node's exit code for a top-level await that nothing is left to settle. */
const UNSETTLED = 13;

/** @type {Job} */
let job;
/** @type {Reply | undefined} Set to end the job at once. */
let verdict;
/** @type {{ value: unknown } | undefined} What the top level gave, once it has ended. */
let completion;
/** Whether `beforeExit` was the last thing to run. */
let drained = false;
const platform = { ...modules.linker("[eval]"), inspect };

/** @param {Job} next */
function start(next) {
  job = next;
  verdict = completion = undefined;
  drained = false;
  tools.begin(job);
  loop.begin(raise);
  beginProcess(job);
  if (job.job === "eval") modules.exposeCommonjs();
  let run;
  try {
    if (job.job === "finish") run = () => undefined;
    else run = job.job === "run" ? modules.prepareMain(job) : evaluate.prepare(job, platform);
  } catch (error) {
    const incomplete = job.session && evaluate.isUnfinished(error);
    verdict = incomplete ? ["incomplete", `SyntaxError: ${error.message}`] : fail(error, "syntax");
    return;
  }
  try {
    const value = run();
    if (value instanceof Promise) value.then((value) => (completion = { value }), raise);
    else completion = { value };
    loop.runTicks();
  } catch (error) {
    raise(error);
  }
}

/** @returns {Reply | undefined} */
function step() {
  const reply = advance();
  if (reply) flushStreams();
  return reply;
}

/** @returns {Reply | undefined} */
function advance() {
  try {
    if (verdict) return verdict;
    if (loop.turn()) return verdict;
    if (!job.session && process.listenerCount("beforeExit") > 0 && !(drained && loop.wasIdle())) {
      drained = true;
      loop.markIdle();
      process.emit("beforeExit", process.exitCode ?? 0);
      loop.runTicks();
      return undefined;
    }
    return conclude();
  } catch (error) {
    raise(error);
    return verdict;
  }
}

/** @returns {Reply} */
function conclude() {
  if (!completion) {
    if (native.call("allocation_failed")) return ["memory"];
    native.call("write", 2, "Warning: Detected unsettled top-level await\n");
    return ["exit", job.session ? UNSETTLED : exitWith(process.exitCode ?? UNSETTLED)];
  }
  /** @type {Reply} */
  const reply =
    job.job === "eval" ? evaluate.replyWith(completion.value, job, platform) : ["exit", 0];
  if (reply[0] === "unconvertible") native.call("write", 2, `${reply[1]}\n`);
  const code = job.session ? Number(process.exitCode ?? 0) : exitWith(process.exitCode);
  return code === 0 ? reply : ["exit", code];
}

/** Deals with an exception that nothing caught. @param {unknown} error */
function raise(error, origin = "uncaughtException") {
  if (verdict) return;
  try {
    if (process.emit("uncaughtException", error, origin)) {
      completion ??= { value: undefined };
      return;
    }
  } catch (second) {
    fail(second, "raised");
    verdict = ["exit", 7];
    return;
  }
  verdict = fail(error, "raised");
}

/** Prints a fatal error. @param {any} error @param {string} kind @returns {Reply} */
function fail(error, kind) {
  // QuickJS throws an InternalError, or null when it has no room even for that. Boa throws only
  // for a buffer.
  const exhausted =
    error === null ||
    (error instanceof Error && error.name === "InternalError") ||
    (error instanceof RangeError && `${error.message}`.endsWith("allocating data block"));
  if (exhausted && native.call("allocation_failed")) return ["memory"];
  let [text, summary] = ["Uncaught exception", "Uncaught exception"];
  let code = 1;
  try {
    if (!job.session) code = exitWith(1);
  } catch {
    // The first error is the one to report.
  }
  try {
    const isError = error instanceof Error;
    text = isError
      ? stack.excerpt(error) + inspect(error, { depth: 5 })
      : `Uncaught ${inspect(error)}`;
    summary = isError ? stack.headline(error) : text;
  } catch {
    // A value that throws when it is printed is still reported.
    if (native.call("allocation_failed")) return ["memory"];
  }
  native.call("write", 2, `${text}\n`);
  return code === 1 ? [isUnavailable(error) ? "import" : kind, summary] : ["exit", code];
}

module.exports = {
  codeOf: stack.codeOf,
  prepareStack: stack.prepareStack,
  raise,
  start,
  step,
  track: loop.track,
};
