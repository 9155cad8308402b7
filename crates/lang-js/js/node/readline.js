// `readline` and `readline/promises`, for input that is not a terminal.
"use strict";

const { coded } = require("./errors");
const EventEmitter = require("./events");
const { StringDecoder } = require("./string-decoder");

class Interface extends EventEmitter {
  terminal = false;
  closed = false;
  paused = false;
  #prompt;
  /** @type {Callback | undefined} */
  #answer;
  #partial = "";
  #afterReturn = false;
  #detach;

  /** @param {any} options or the input @param {any} [output] */
  constructor(options, output) {
    super();
    const given = options?.input ? options : { input: options, output };
    const { input } = given;
    this.input = input;
    this.output = given.output;
    this.#prompt = given.prompt ?? "> ";
    const decoder = new StringDecoder();
    const listeners = Object.entries({
      data: (/** @type {unknown} */ chunk) => this.write(decoder.write(chunk)),
      error: (/** @type {unknown} */ error) => this.emit("error", error),
      end: () => {
        const rest = this.#partial + decoder.end();
        if (rest) this.emit("line", rest);
        this.close();
      },
    });
    for (const [name, listener] of listeners) input.on(name, listener);
    this.#detach = () =>
      listeners.forEach(([name, listener]) => input.removeListener(name, listener));
    input.resume?.();
  }

  /** Takes text as if it had been typed. @param {string} text */
  write(text) {
    if (text === "") return;
    if (this.#afterReturn && text[0] === "\n") text = text.slice(1);
    this.#afterReturn = text.endsWith("\r");
    const lines = (
      text.includes("\r") ? text.replaceAll("\r\n", "\n").replaceAll("\r", "\n") : text
    ).split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop();
    for (const line of lines) {
      const answer = this.#answer;
      this.#answer = undefined;
      if (answer) answer(line);
      else this.emit("line", line);
    }
  }

  /** @param {string} query @param {any[]} rest options, which are optional, and a callback */
  question(query, ...rest) {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    this.#answer ??= rest.at(-1);
    this.resume().output?.write(query);
  }

  prompt() {
    if (!this.closed) this.resume();
    this.output?.write(this.#prompt);
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  pause() {
    if (this.paused) return this;
    this.paused = true;
    this.input.pause?.();
    this.emit("pause");
    return this;
  }

  resume() {
    if (!this.paused) return this;
    this.paused = false;
    this.input.resume?.();
    this.emit("resume");
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.#detach();
    this.emit("close");
  }

  [Symbol.asyncIterator]() {
    const pick = (/** @type {string} */ line) => line;
    return EventEmitter.on(this, "line", { close: ["close"], highWaterMark: 1024, pick });
  }
}

class PromisedInterface extends Interface {
  /** @param {string} query */
  question(query) {
    return new Promise((resolve) => super.question(query, resolve));
  }
}

/** @param {(...args: any[]) => string} sequence */
const control =
  (sequence) =>
  (/** @type {any} */ stream, /** @type {any[]} */ ...args) =>
    stream?.write(sequence(...args)) ?? true;
/** @param {number} count @param {string} back @param {string} forth */
const move = (count, back, forth) =>
  count ? `\x1b[${Math.abs(count)}${count < 0 ? back : forth}` : "";

module.exports = {
  Interface,
  /** @param {any} options @param {any} [output] */
  createInterface: (options, output) => new Interface(options, output),
  clearLine: control((side) => `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`),
  clearScreenDown: control(() => "\x1b[0J"),
  cursorTo: control((x, y) =>
    typeof y === "number" ? `\x1b[${y + 1};${x + 1}H` : `\x1b[${x + 1}G`,
  ),
  moveCursor: control((x, y) => move(x, "D", "C") + move(y, "A", "B")),
  promises: {
    Interface: PromisedInterface,
    /** @param {any} options @param {any} [output] */
    createInterface: (options, output) => new PromisedInterface(options, output),
  },
};
