// One call that is under way: its caller's context, and its output.
"use strict";

const { AsyncResource } = require("node:async_hooks");
const { StringDecoder } = require("node:string_decoder");

/** @typedef {import("../index.js").Output} Output */
/** @typedef {import("../index.js").ControlOptions} ControlOptions */

/** As an AsyncResource, it lets tools see the AsyncLocalStorage of the call that they serve. */
class Call extends AsyncResource {
  /** @type {AbortController | undefined} */
  #ended;
  #hasEnded = false;
  /** @type {Map<Output["type"], StringDecoder>} */
  #decoders = new Map();
  #onOutput;

  /** @param {ControlOptions} options */
  constructor({ data, onOutput }) {
    super("runpen");
    this.data = data;
    this.#onOutput = onOutput;
  }

  /** Aborted when the call ends. It is made on demand, since that is slow and few tools ask. */
  get signal() {
    this.#ended ??= new AbortController();
    if (this.#hasEnded) this.#ended.abort();
    return this.#ended.signal;
  }

  /**
   * @param {Output["type"]} type
   * @param {Buffer} bytes which may end in the middle of a character
   */
  output(type, bytes) {
    const decoder = this.#decoders.get(type) ?? new StringDecoder();
    this.#decoders.set(type, decoder);
    return this.#onOutput?.({ type, text: decoder.write(bytes), bytes });
  }

  /** Passes on a last character that was never finished. */
  async flush() {
    for (const [type, decoder] of this.#decoders) {
      const text = decoder.end();
      if (text) await this.#onOutput?.({ type, text, bytes: Buffer.alloc(0) });
    }
  }

  end() {
    this.#hasEnded = true;
    this.#ended?.abort();
  }
}

module.exports = { Call };
