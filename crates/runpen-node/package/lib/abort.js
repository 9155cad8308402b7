// One listener for each signal, however many calls share it. Node warns of a leak after ten.
"use strict";

/** @type {WeakMap<AbortSignal, Set<() => void>>} */
const listeners = new WeakMap();

/**
 * @param {AbortSignal | undefined} signal
 * @param {() => void} listener
 * @returns {() => void} what stops listening
 */
function onAbort(signal, listener) {
  if (!signal) return () => {};
  const all = listeners.get(signal) ?? new Set();
  if (all.size === 0) signal.addEventListener("abort", notify);
  listeners.set(signal, all.add(listener));
  return () => {
    all.delete(listener);
    if (all.size === 0) signal.removeEventListener("abort", notify);
  };
}

/** @this {AbortSignal} */
function notify() {
  for (const listener of listeners.get(this) ?? []) listener();
}

module.exports = { onAbort };
