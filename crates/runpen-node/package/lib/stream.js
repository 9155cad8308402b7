// A call's output as an async iterator.
"use strict";

const { Readable } = require("node:stream");

const { onAbort } = require("./abort.js");

/** @typedef {import("../index.js").ControlOptions} ControlOptions */

/**
 * The guest waits for a slow reader, and is stopped when the reader leaves.
 *
 * @param {(options: ControlOptions) => Promise<import("../index.js").Result>} evaluate
 * @param {ControlOptions} options
 * @returns {AsyncGenerator<import("../index.js").StreamEvent, void>}
 */
async function* stream(evaluate, { signal, onOutput, ...rest }) {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const stopListening = onAbort(signal, () => stop.abort(signal?.reason));

  let resume = () => {};
  const events = new Readable({ objectMode: true, read: () => resume() });
  const queue = async (/** @type {import("../index.js").Output} */ output) => {
    await onOutput?.(output);
    if (events.push(output)) return;
    const earlier = resume;
    await new Promise((resolve) => {
      // Both of the guest's streams may be waiting.
      resume = () => {
        resume = () => {};
        earlier();
        resolve(undefined);
      };
    });
  };
  const ended = evaluate({ ...rest, signal: stop.signal, onOutput: queue });
  const settled = Promise.allSettled([ended]).then(() => events.push(null));
  try {
    yield* events;
    yield { type: "result", result: await ended };
  } finally {
    stopListening();
    stop.abort();
    resume();
    await settled;
  }
}

module.exports = { stream };
