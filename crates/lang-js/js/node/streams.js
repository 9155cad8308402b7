// The streams of files and of the process, over operations that block.
"use strict";

const { Buffer, dataOf, wrap } = require("./buffer");
const { coded } = require("./errors");
const EventEmitter = require("./events");
const { later, nextTick } = require("./loop");
const { StringDecoder } = require("./string-decoder");

/** @typedef {{ open?: () => number, close?: Callback, read?: () => Uint8Array, write?: Callback, gathers?: boolean }} Device */

class Stream extends EventEmitter {
  destroyed = false;
  closed = false;
  #device;

  /** @param {Device} device */
  constructor(device) {
    super();
    this.#device = device;
    if (!device.open) return;
    try {
      const fd = device.open();
      Object.assign(this, { fd });
      later(() => (this.emit("open", fd), this.emit("ready")));
    } catch (error) {
      this.#device = {};
      this.destroy(error);
    }
  }

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    later(() => {
      this.#device.close?.();
      this.closed = true;
      if (error) this.emit("error", error);
      this.emit("close");
    });
    return this;
  }
}

class Readable extends Stream {
  readableEnded = false;
  /** @type {boolean | null} Null until something asks for data. */
  readableFlowing = null;
  bytesRead = 0;
  #read;
  /** @type {StringDecoder | undefined} */
  #decoder;
  /** @type {any[]} Read, and not yet taken. */
  #chunks = [];
  #exhausted = false;
  #scheduled = false;

  /** @param {Device} device */
  constructor(device) {
    super(device);
    this.#read = device.read;
  }

  get readable() {
    return !this.readableEnded && !this.destroyed;
  }

  /** @param {string} encoding */
  setEncoding(encoding) {
    this.#decoder = new StringDecoder(encoding);
    return this;
  }

  /** @param {string} name @param {Callback} listener */
  on(name, listener) {
    super.on(name, listener);
    if (name === "data" && this.readableFlowing !== false) this.resume();
    if (name === "readable") this.#schedule();
    return this;
  }

  /** @param {string} name @param {Callback} listener */
  addListener(name, listener) {
    return this.on(name, listener);
  }

  pause() {
    this.readableFlowing = false;
    return this;
  }

  resume() {
    this.readableFlowing = true;
    this.#schedule();
    return this;
  }

  isPaused() {
    return this.readableFlowing === false;
  }

  /** @param {number} [size] */
  read(size) {
    const chunks = this.#chunks;
    const all = this.#decoder ? chunks.join("") : Buffer.concat(chunks);
    if (all.length === 0 || (size > all.length && !this.#exhausted)) {
      this.#schedule();
      return null;
    }
    this.#chunks = size < all.length ? [all.slice(size)] : [];
    if (this.#chunks.length === 0) this.#schedule();
    return size < all.length ? all.slice(0, size) : all;
  }

  /** @param {any} target @param {Options} [options] */
  pipe(target, options) {
    this.on("data", (chunk) => {
      if (target.write(chunk) === false) {
        this.pause();
        target.once("drain", () => this.resume());
      }
    });
    const staysOpen = options?.end === false || target.fd === 1 || target.fd === 2;
    if (!staysOpen) this.once("end", () => target.end());
    target.emit?.("pipe", this);
    return target;
  }

  /** @param {Callback} [callback] */
  close(callback) {
    if (callback) this.once("close", callback);
    this.destroy();
  }

  async *[Symbol.asyncIterator]() {
    if (this.readableEnded || this.closed) return;
    const options = {
      close: ["end", "close"],
      highWaterMark: 1,
      pick: (/** @type {unknown} */ it) => it,
    };
    const chunks = EventEmitter.on(this, "data", options);
    this.resume();
    try {
      yield* chunks;
    } finally {
      this.destroy();
    }
  }

  #schedule() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    later(() => {
      this.#scheduled = false;
      const pulled = this.listenerCount("readable") > 0;
      if (!this.readable || !(pulled || this.readableFlowing)) return;
      const wasExhausted = this.#exhausted;
      if (!wasExhausted && !this.#fill()) return;
      if (this.readableFlowing) {
        this.#schedule();
        while (this.#chunks.length > 0 && this.readableFlowing)
          this.emit("data", this.#chunks.shift());
      } else if (!wasExhausted) {
        this.emit("readable");
      }
      if (this.#exhausted && this.#chunks.length === 0) {
        this.readableEnded = true;
        this.destroy();
        this.emit("end");
      }
    });
  }

  #fill() {
    try {
      const bytes = wrap(this.#read());
      this.bytesRead += bytes.length;
      this.#exhausted = bytes.length === 0;
      const chunk = !this.#decoder
        ? bytes
        : this.#decoder[this.#exhausted ? "end" : "write"](bytes);
      if (chunk.length > 0) this.#chunks.push(chunk);
      return true;
    } catch (error) {
      this.destroy(error);
      return false;
    }
  }
}

/** How much text a file's stream gathers for one write. */
const MAX_HELD = 65536;
/** @type {Set<Callback>} For each stream that holds text, the function that writes it. */
const releases = new Set();

/** Writes what every stream holds. */
function flushStreams() {
  if (releases.size > 0) for (const release of releases) release();
}

/** It holds little, and only until the loop's next round, so there is no need to wait for `drain`. */
class Writable extends Stream {
  writableEnded = false;
  writableFinished = false;
  bytesWritten = 0;
  #write;
  #encoding = "utf8";
  #gathers;
  /** @type {string[]} */
  #held = [];
  #heldLength = 0;

  /** @param {Device} device */
  constructor(device) {
    super(device);
    this.#write = device.write;
    this.#gathers = device.gathers;
  }

  get writable() {
    return !this.writableEnded && !this.destroyed;
  }

  /** @param {string} encoding */
  setDefaultEncoding(encoding) {
    this.#encoding = encoding;
    return this;
  }

  /** @param {unknown} chunk @param {any} [encoding] @param {Callback} [callback] */
  write(chunk, encoding, callback) {
    if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
    if (this.#gathers) {
      const plain = typeof chunk === "string" && !encoding && this.#encoding === "utf8";
      if (plain && !callback && this.writable) return this.#hold(chunk);
      this.#release();
    }
    const data = dataOf(chunk, encoding ?? this.#encoding, "chunk");
    let failure = null;
    try {
      if (this.writableEnded) throw coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end");
      if (this.destroyed) throw coded(Error, "ERR_STREAM_DESTROYED", "The stream was destroyed");
      this.bytesWritten += this.#write(data);
    } catch (error) {
      failure = error;
      this.destroy(error);
    }
    if (callback) nextTick(callback, failure);
    return failure === null;
  }

  /** @param {string} text */
  #hold(text) {
    if (this.#held.push(text) === 1) {
      releases.add(this.#release);
      later(this.#release);
    }
    if ((this.#heldLength += text.length) >= MAX_HELD) this.#release();
    return true;
  }

  #release = () => {
    if (!releases.delete(this.#release)) return;
    const text = this.#held.join("");
    this.#held.length = this.#heldLength = 0;
    try {
      this.bytesWritten += this.#write(text);
    } catch (error) {
      this.destroy(error);
    }
  };

  /** @param {any[]} args a chunk, its encoding and a callback, each optional */
  end(...args) {
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    if (args[0] !== undefined && args[0] !== null) this.write(args[0], args[1]);
    const first = this.writable;
    this.writableEnded = true;
    later(() => {
      const finishing = first && !this.destroyed;
      this.writableFinished ||= finishing;
      callback?.(
        this.writableFinished
          ? null
          : coded(Error, "ERR_STREAM_DESTROYED", "The stream was destroyed"),
      );
      if (finishing) this.destroy().emit("finish");
    });
    return this;
  }

  /** @param {Callback} [callback] */
  close(callback) {
    if (callback) this.once("close", callback);
    this.end();
  }

  // Writes are gathered unasked.
  cork() {}
  uncork() {}
}

module.exports = { Readable, Writable, flushStreams };
