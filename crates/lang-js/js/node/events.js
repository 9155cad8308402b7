// `events`.
"use strict";

const { aborted, coded, expectType } = require("./errors");

const errorMonitor = Symbol("events.errorMonitor");

/**
 * A function, not a class, since older code inherits with `EventEmitter.call(this)`.
 * @type {any}
 */
const EventEmitter = /** @this {object} */ function EventEmitter() {
  tableOf(this);
};

/** @param {any} emitter @returns {Record<string | symbol, any[]>} */
function tableOf(emitter) {
  if (!Object.hasOwn(emitter, "_events")) {
    Object.assign(emitter, {
      _events: Object.create(null),
      _eventsCount: 0,
      _maxListeners: undefined,
    });
  }
  return emitter._events;
}

/** @param {any} emitter @param {string | symbol} name @param {any} listener @param {boolean} first */
function add(emitter, name, listener, first) {
  expectType(listener, "function", "listener");
  const table = tableOf(emitter);
  if (table.newListener) emitter.emit("newListener", name, listener.listener ?? listener);
  if (!table[name]) emitter._eventsCount++;
  (table[name] ??= [])[first ? "unshift" : "push"](listener);
  return emitter;
}

/** @param {any} emitter @param {string | symbol} name @param {Callback} listener */
function onlyOnce(emitter, name, listener) {
  expectType(listener, "function", "listener");
  let fired = false;
  const wrapper = (/** @type {unknown[]} */ ...args) => {
    if (fired) return undefined;
    fired = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  };
  return Object.assign(wrapper, { listener });
}

/** @param {unknown} error */
function unhandled(error) {
  if (error instanceof Error) return error;
  const message = `Unhandled error. (${require("./inspect/index").inspect(error)})`;
  return Object.assign(coded(Error, "ERR_UNHANDLED_ERROR", message), { context: error });
}

/** @type {Record<string, (this: any, name: any, ...rest: any[]) => any>} */
const methods = {
  addListener(name, listener) {
    return add(this, name, listener, false);
  },
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },
  once(name, listener) {
    return this.on(name, onlyOnce(this, name, listener));
  },
  prependOnceListener(name, listener) {
    return this.prependListener(name, onlyOnce(this, name, listener));
  },
  removeListener(name, listener) {
    expectType(listener, "function", "listener");
    const table = tableOf(this);
    const index = table[name]?.findLastIndex((it) => it === listener || it.listener === listener);
    if (!(index >= 0)) return this;
    table[name].splice(index, 1);
    if (table[name].length === 0) {
      delete table[name];
      this._eventsCount--;
    }
    if (table.removeListener) this.emit("removeListener", name, listener.listener ?? listener);
    return this;
  },
  removeAllListeners(name) {
    for (const each of name === undefined ? this.eventNames() : [name]) {
      for (const listener of this.rawListeners(each).reverse()) this.removeListener(each, listener);
    }
    return this;
  },
  emit(name, ...args) {
    if (name === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
    const listeners = this._events?.[name];
    if (!listeners) {
      if (name === "error") throw unhandled(args[0]);
      return false;
    }
    if (listeners.length === 1) listeners[0].apply(this, args);
    else for (const listener of listeners.slice()) listener.apply(this, args);
    return true;
  },
  rawListeners(name) {
    return [...(this._events?.[name] ?? [])];
  },
  listeners(name) {
    return this.rawListeners(name).map((/** @type {any} */ it) => it.listener ?? it);
  },
  listenerCount(name, listener) {
    if (!listener) return this._events?.[name]?.length ?? 0;
    return this.listeners(name).filter((/** @type {Callback} */ it) => it === listener).length;
  },
  eventNames() {
    return Reflect.ownKeys(tableOf(this));
  },
  setMaxListeners(count) {
    tableOf(this);
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
};
Object.assign(EventEmitter.prototype, methods, {
  on: methods.addListener,
  off: methods.removeListener,
});

/**
 * Listens to an emitter or an `EventTarget`, and for its failure. The result stops listening.
 * @param {any} source @param {string} name @param {Callback} onEvent @param {Callback} onError
 * @param {any} [signal]
 */
function listen(source, name, onEvent, onError, signal) {
  if (signal?.aborted) throw aborted(signal.reason);
  const onAbort = () => onError(aborted(signal.reason));
  const isEmitter = typeof source.on === "function";
  source[isEmitter ? "on" : "addEventListener"](name, onEvent);
  if (isEmitter && name !== "error") source.on("error", onError);
  signal?.addEventListener("abort", onAbort);
  return () => {
    source[isEmitter ? "removeListener" : "removeEventListener"](name, onEvent);
    if (isEmitter) source.removeListener("error", onError);
    signal?.removeEventListener("abort", onAbort);
  };
}

/** @param {any} source @param {string} name @param {Options} [options] */
function once(source, name, options) {
  return new Promise((resolve, reject) => {
    const onEvent = (/** @type {unknown[]} */ ...args) => (stop(), resolve(args));
    const stop = listen(source, name, onEvent, (error) => (stop(), reject(error)), options?.signal);
  });
}

/**
 * Iterates over events. A source that can pause is paused while many of them wait.
 * @param {any} source @param {string} name
 * @param {Options} [options] `signal`, `close`, `highWaterMark`, and `pick` to choose what is yielded
 */
function on(source, name, { signal, close = [], highWaterMark = Infinity, pick = Array.of } = {}) {
  /** @type {unknown[]} */
  let queue = [];
  /** @type {{ resolve: Callback, reject: Callback }[]} */
  const readers = [];
  /** @type {{ error: unknown } | undefined} */
  let failure;
  let [head, ended, paused] = [0, false, false];

  const onEvent = (/** @type {unknown[]} */ ...args) => {
    if (readers.length > 0) return readers.shift().resolve({ value: pick(...args), done: false });
    if (queue.push(pick(...args)) - head > highWaterMark && !paused) {
      paused = true;
      source.pause();
    }
  };
  const onError = (/** @type {unknown} */ error) => {
    if (readers.length > 0) readers.shift().reject(error);
    else failure = { error };
    end();
  };
  const end = () => {
    ended = true;
    stop();
    for (const event of close) source.removeListener(event, end);
    for (const reader of readers.splice(0)) reader.resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  };
  const stop = listen(source, name, onEvent, onError, signal);
  for (const event of close) source.on(event, end);

  function next() {
    if (head < queue.length) return Promise.resolve({ value: queue[head++], done: false });
    [queue, head] = [[], 0];
    if (failure) {
      const { error } = failure;
      failure = undefined;
      return Promise.reject(error);
    }
    if (ended) return end();
    if (paused) source.resume();
    paused = false;
    return new Promise((resolve, reject) => readers.push({ resolve, reject }));
  }
  const iterator = { next, return: end, [Symbol.asyncIterator]: () => iterator };
  return iterator;
}

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  on,
  once,
  defaultMaxListeners: 10,
  /** @param {any} emitter @param {string} name */
  getEventListeners: (emitter, name) => emitter.listeners(name),
  /** @param {any} emitter @param {string} name */
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  /** @param {number} count @param {any[]} emitters */
  setMaxListeners(count, ...emitters) {
    if (emitters.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const emitter of emitters) emitter.setMaxListeners?.(count);
  },
});
