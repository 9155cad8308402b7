// `timers` and `timers/promises`.
"use strict";

const { aborted, expectType } = require("./errors");
const { immediates, timers } = require("./loop");

/** @type {Map<string, Timeout>} Timers that were turned into numbers. */
const numbered = new Map();
let lastId = 0;

class Timeout {
  #entry;
  #run;
  #id = ++lastId;
  #closed = false;

  /** @param {Callback} callback @param {any} delay @param {unknown[]} args @param {boolean} repeat */
  constructor(callback, delay, args, repeat) {
    expectType(callback, "function", "callback");
    this.#run = () => {
      if (repeat) this.refresh();
      else numbered.delete(`${this.#id}`);
      callback.apply(this, args);
    };
    delay = Math.trunc(Number(delay));
    this.#entry = timers.add(delay >= 1 && delay < 2 ** 31 ? delay : 1, true, this.#run);
  }

  refresh() {
    timers.remove(this.#entry);
    if (!this.#closed) this.#entry = timers.add(this.#entry.delay, this.hasRef(), this.#run);
    return this;
  }

  close() {
    this.#closed = true;
    numbered.delete(`${this.#id}`);
    timers.remove(this.#entry);
    return this;
  }

  ref() {
    timers.reference(this.#entry, true);
    return this;
  }

  unref() {
    timers.reference(this.#entry, false);
    return this;
  }

  hasRef() {
    return this.#entry.referenced;
  }

  [Symbol.toPrimitive]() {
    numbered.set(`${this.#id}`, this);
    return this.#id;
  }
}

class Immediate {
  #referenced = true;
  #callback;
  #args;

  /** @param {Callback} callback @param {unknown[]} args */
  constructor(callback, args) {
    expectType(callback, "function", "callback");
    this.#callback = callback;
    this.#args = args;
    immediates.add(this);
  }

  run() {
    this.#callback.apply(this, this.#args);
  }

  ref() {
    this.#referenced = true;
    return this;
  }

  unref() {
    this.#referenced = false;
    return this;
  }

  hasRef() {
    return this.#referenced;
  }
}

/** @type {(callback: Callback, delay?: number, ...args: unknown[]) => Timeout} */
const setTimeout = (callback, delay, ...args) => new Timeout(callback, delay, args, false);
/** @type {typeof setTimeout} */
const setInterval = (callback, delay, ...args) => new Timeout(callback, delay, args, true);
/** @type {(callback: Callback, ...args: unknown[]) => Immediate} */
const setImmediate = (callback, ...args) => new Immediate(callback, args);
/** @param {any} timer */
const clearTimeout = (timer) =>
  void (timer instanceof Timeout ? timer : numbered.get(String(timer)))?.close();
/** @param {any} timer */
const clearInterval = (timer) => clearTimeout(timer);
/** @param {Immediate} immediate */
const clearImmediate = (immediate) => void immediates.delete(immediate);

/**
 * @param {(done: Callback) => Timeout | Immediate} set
 * @param {Callback} clear
 * @param {unknown} value
 * @param {Options} [options]
 */
function promised(set, clear, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw aborted(signal.reason);
    const timer = set(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    const abort = () => {
      clear(timer);
      reject(aborted(signal.reason));
    };
    if (!ref) timer.unref();
    signal?.addEventListener("abort", abort, { once: true });
  });
}

const promises = {
  /** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
  setTimeout: (delay, value, options) =>
    promised((done) => setTimeout(done, delay), clearTimeout, value, options),
  /** @param {unknown} [value] @param {Options} [options] */
  setImmediate: (value, options) => promised(setImmediate, clearImmediate, value, options),
  /** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
  async *setInterval(delay, value, options) {
    for (;;) yield await promises.setTimeout(delay, value, options);
  },
};
setTimeout[Symbol.for("nodejs.util.promisify.custom")] = promises.setTimeout;
setImmediate[Symbol.for("nodejs.util.promisify.custom")] = promises.setImmediate;

const globals = {
  setTimeout,
  setInterval,
  setImmediate,
  clearTimeout,
  clearInterval,
  clearImmediate,
};

module.exports = { globals, promises };
