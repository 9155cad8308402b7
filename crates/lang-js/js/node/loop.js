// The event loop, with Node's phases: timers, input and output, immediates.
"use strict";

const tools = require("../driver/tools");
const { coded, expectType } = require("./errors");
const { TimerQueue, now } = require("./timer-queue");

const timers = new TimerQueue();
/** @type {Callback[]} */
let ticks = [];
let nextTickIndex = 0;
/** @type {Set<{ run: Callback, hasRef(): boolean }>} */
const immediates = new Set();
/** @type {Callback[]} Operations that were started in this round of the loop. */
let started = [];
/** @type {Callback[]} Those of the round before, which complete in this one. */
let completing = [];
/** @type {Set<Promise<unknown>>} Rejected, with no handler yet. */
const rejections = new Set();
/** @type {Iterator<Callback> | undefined} */
let phases;
/** @type {(error: unknown, origin?: string) => void} */
let raise;
/** @type {(reason: unknown, promise: Promise<unknown>) => boolean} */
let offerRejection = () => false;
let idle = false;

/** Drops whatever a failed job left behind. @param {typeof raise} onUncaught */
function begin(onUncaught) {
  raise = onUncaught;
  phases = undefined;
  ticks.length = started.length = completing.length = nextTickIndex = 0;
  if (immediates.size > 0) immediates.clear();
  if (rejections.size > 0) rejections.clear();
  timers.dropReferenced();
}

/** Runs one callback and the ticks that it queues. False when nothing is left to run. */
function turn() {
  if (ticks.length === 0) {
    if (rejections.size > 0) {
      reportRejection();
    } else {
      if (!phases && !isAlive()) return false;
      const { done, value: task } = (phases ??= rounds()).next();
      if (done) phases = undefined;
      else task();
      idle = false;
    }
  }
  runTicks();
  return true;
}

function runTicks() {
  while (nextTickIndex < ticks.length) {
    const tick = ticks[nextTickIndex++];
    if (nextTickIndex >= 1024 && nextTickIndex * 2 >= ticks.length) {
      ticks = ticks.slice(nextTickIndex);
      nextTickIndex = 0;
    }
    tick();
  }
  ticks.length = nextTickIndex = 0;
}

function hasWorkNow() {
  if (started.length > 0 || completing.length > 0) return true;
  if (immediates.size > 0) for (const immediate of immediates) if (immediate.hasRef()) return true;
  return false;
}

const isAlive = () => timers.referenced > 0 || tools.busy() || hasWorkNow();

function* rounds() {
  // Node takes over a millisecond to reach its loop, so the shortest timers come first.
  while (timers.first()?.delay === 1 && timers.first().at > now() && hasWorkNow()) {
    tools.wait((timers.first().at - now()) / 1000);
    yield () => {};
  }
  while (isAlive()) {
    const time = now();
    while (timers.first()?.at <= time) yield timers.take();

    // A file operation takes Node several rounds, so immediates overtake it.
    const batch = completing;
    [completing, started] = [started, []];
    yield* batch;
    const timer = timers.first();
    const seconds = hasWorkNow() ? 0 : timer ? Math.max(timer.at - now(), 0) / 1000 : null;
    if (tools.busy() || (seconds > 0 && timers.referenced > 0)) yield () => tools.wait(seconds);

    for (const immediate of [...immediates]) {
      if (immediates.delete(immediate)) yield () => immediate.run();
    }
  }
}

function reportRejection() {
  const [promise] = rejections;
  rejections.delete(promise);
  const [, reason] = native.promiseState(promise);
  if (offerRejection(reason, promise)) return;
  if (reason instanceof Error) return raise(reason, "unhandledRejection");
  const shown = typeof reason === "string" ? reason : require("./inspect/index").inspect(reason);
  const message = `A promise was rejected and not handled, with the reason "${shown}".`;
  raise(coded(Error, "ERR_UNHANDLED_REJECTION", message), "unhandledRejection");
}

/** @param {Callback} callback @param {unknown[]} args */
function nextTick(callback, ...args) {
  expectType(callback, "function", "callback");
  ticks.push(args.length === 0 ? callback : () => callback(...args));
}

/** @param {Callback} callback */
function queueMicrotask(callback) {
  expectType(callback, "function", "callback");
  Promise.resolve().then(() => {
    try {
      callback();
    } catch (error) {
      raise(error);
    }
  });
}

module.exports = {
  begin,
  immediates,
  nextTick,
  queueMicrotask,
  runTicks,
  timers,
  turn,
  /** Runs `task` as the completion of input or output. @param {Callback} task */
  later: (task) => void started.push(task),
  /** Called by the engine. @param {Promise<unknown>} promise @param {boolean} handled */
  track: (promise, handled) =>
    void (handled ? rejections.delete(promise) : rejections.add(promise)),
  /** @param {typeof offerRejection} listener says whether it dealt with the rejection */
  onRejection: (listener) => void (offerRejection = listener),
  markIdle: () => void (idle = true),
  /** Whether no callback has run since `markIdle`. */
  wasIdle: () => idle,
};
