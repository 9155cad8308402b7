// `EventTarget`, `AbortController` and `DOMException`.
"use strict";

const { nextTick } = require("../node/loop");
const timers = require("../node/timers").globals;

const CODES = {
  InvalidCharacterError: 5,
  TypeMismatchError: 17,
  AbortError: 20,
  QuotaExceededError: 22,
  TimeoutError: 23,
  DataCloneError: 25,
};

class DOMException extends Error {
  constructor(message = "", name = "Error") {
    super(message);
    Object.defineProperties(this, { name: { value: name }, code: { value: CODES[name] ?? 0 } });
  }
}

/** @type {(event: Event) => boolean} */
let isStopped;

class Event {
  /** @type {EventTarget | null} */
  target = null;
  defaultPrevented = false;
  #stopped = false;

  static {
    isStopped = (event) => event.#stopped;
  }

  /** @param {string} type @param {Options} [options] */
  constructor(type, options) {
    this.type = `${type}`;
    this.cancelable = Boolean(options?.cancelable);
  }

  preventDefault() {
    this.defaultPrevented = this.cancelable;
  }

  stopImmediatePropagation() {
    this.#stopped = true;
  }

  // A target has no parent for the event to reach.
  stopPropagation() {}
}

class CustomEvent extends Event {
  /** @param {string} type @param {Options} [options] */
  constructor(type, options) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

class EventTarget {
  /** @type {Map<string, Map<any, boolean>>} For each type, whether each listener fires only once. */
  #listeners = new Map();

  /** @param {string} type @param {any} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted) return;
    if (!this.#listeners.has(type)) this.#listeners.set(type, new Map());
    if (!this.#listeners.get(type).has(listener))
      this.#listeners.get(type).set(listener, Boolean(options?.once));
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener));
  }

  /** @param {string} type @param {any} listener */
  removeEventListener(type, listener) {
    this.#listeners.get(type)?.delete(listener);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    event.target = this;
    const listeners = this.#listeners.get(event.type) ?? new Map();
    for (const [listener, once] of [...listeners]) {
      if (isStopped(event) || !listeners.has(listener)) continue;
      if (once) listeners.delete(listener);
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        nextTick(() => {
          throw error;
        });
      }
    }
    return !event.defaultPrevented;
  }
}

/** @param {AbortSignal} signal @param {unknown} reason */
function abort(signal, reason = new DOMException("This operation was aborted", "AbortError")) {
  if (signal.aborted) return signal;
  Object.assign(signal, { aborted: true, reason });
  const event = new Event("abort");
  /** @type {any} */ (signal).onabort?.(event);
  signal.dispatchEvent(event);
  return signal;
}

class AbortSignal extends EventTarget {
  aborted = false;

  constructor() {
    super();
    Object.defineProperty(this, "reason", { value: undefined, writable: true });
  }

  throwIfAborted() {
    if (this.aborted) throw /** @type {any} */ (this).reason;
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  /** @param {number} delay */
  static timeout(delay) {
    const signal = new AbortSignal();
    const reason = new DOMException("The operation was aborted due to timeout", "TimeoutError");
    timers.setTimeout(() => abort(signal, reason), delay).unref();
    return signal;
  }

  /** @param {any[]} signals */
  static any(signals) {
    const signal = new AbortSignal();
    for (const source of signals) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason));
    }
    return signal;
  }
}

class AbortController {
  signal = new AbortSignal();

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.signal, reason);
  }
}

module.exports = { AbortController, AbortSignal, CustomEvent, DOMException, Event, EventTarget };
