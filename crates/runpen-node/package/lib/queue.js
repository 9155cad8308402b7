// Keeps a session's calls in the order in which they were made, which native threads would not.
"use strict";

const { onAbort } = require("./abort.js");

class Queue {
  /** @type {Promise<unknown> | undefined} */
  #last;

  /**
   * Starts `work` once all earlier work has ended, unless `signal` is aborted first.
   *
   * @template T
   * @param {() => Promise<T>} work
   * @param {AbortSignal | undefined} signal
   * @returns {Promise<T>}
   */
  add(work, signal) {
    const earlier = this.#last;
    const result = earlier ? waitFor(earlier, signal).then(work) : work();
    const last = Promise.allSettled([earlier, result]).then(() => {
      if (this.#last === last) this.#last = undefined;
    });
    this.#last = last;
    return result;
  }
}

/**
 * @param {Promise<unknown>} earlier
 * @param {AbortSignal | undefined} signal
 */
function waitFor(earlier, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stopListening = onAbort(signal, () => reject(signal?.reason));
    earlier.then(resolve).then(stopListening);
  });
}

module.exports = { Queue };
