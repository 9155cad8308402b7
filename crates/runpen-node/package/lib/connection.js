// Requests to the native module, and its questions in return: tool calls, hooks and output.
"use strict";

const { MessageChannel } = require("node:worker_threads");

const { onAbort } = require("./abort.js");
const { Call } = require("./call.js");
const native = require("./native.js");
const { encode, untag } = require("./values.js");

/**
 * @typedef {import("../index.js").ControlOptions} ControlOptions
 * @typedef {{ kind: string, json: string, bytes?: Buffer | null }} Ending
 *
 * @typedef {object} Pending
 * @property {Connection} connection kept from being collected while the call runs
 * @property {unknown} session
 * @property {Call} call
 * @property {(ending: Ending) => void} resolve
 * @property {(reason: unknown) => void} stop
 */

/** @type {Record<string, ErrorConstructor>} */
const ERROR_CLASSES = { Error, RangeError, TypeError };

/** @type {Map<number, Pending>} */
const pending = new Map();
/**
 * Weak, so that a workspace that was never closed is still released.
 *
 * @type {Map<number, WeakRef<Connection>>}
 */
const connections = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => connections.delete(id));
/** The channel never keeps the process alive. This does, while a call is pending. */
const keepAlive = new MessageChannel().port1;
let lastId = 0;

const channel = new native.Channel((kind, id, json, bytes) => {
  if (kind === "done" || kind === "failed") pending.get(id)?.resolve({ kind, json, bytes });
  else if (kind === "notice") process.emitWarning(JSON.parse(json), "RunpenWarning");
  else answer(kind, id, JSON.parse(json), bytes);
});

/** The native side of one workspace. */
class Connection {
  #handle;

  /**
   * @param {object} settings
   * @param {Map<string, import("./tools.js").CheckedTool>} tools
   * @param {Record<string, (request: object) => unknown>} hooks
   */
  constructor(settings, tools, hooks) {
    const id = ++lastId;
    const json = JSON.stringify(settings);
    this.tools = tools;
    this.hooks = hooks;
    try {
      this.#handle = channel.open(id, json);
    } catch (error) {
      throw errorOf(/** @type {Error} */ (error).message);
    }
    connections.set(id, new WeakRef(this));
    collected.register(this, id);
  }

  /**
   * @param {string} operation
   * @param {Record<string, unknown>} request
   * @param {ControlOptions} [options]
   * @param {Uint8Array} [bytes]
   * @returns {Promise<any>} bytes, or else parsed JSON
   */
  async request(operation, request, options = {}, bytes = undefined) {
    const { signal } = options;
    signal?.throwIfAborted();
    const id = ++lastId;
    const call = new Call(options);
    /** @type {unknown[]} */
    const reasons = [];
    const stop = (/** @type {unknown} */ reason) => {
      reasons.push(reason);
      channel.cancel(id);
    };

    channel.start(this.#handle, id, operation, JSON.stringify(request), bytes);
    const stopListening = onAbort(signal, () => stop(signal?.reason));
    keepAlive.ref();
    /** @type {Ending} */
    const ending = await new Promise((resolve) => {
      pending.set(id, { connection: this, session: request.session, call, resolve, stop });
    });
    pending.delete(id);
    if (pending.size === 0) keepAlive.unref();
    stopListening();
    call.end();

    if (reasons.length > 0) throw reasons[0];
    if (ending.kind === "failed") throw errorOf(ending.json);
    if (options.onOutput) await call.flush();
    return ending.bytes ?? JSON.parse(ending.json);
  }

  /**
   * Stops the session's call first, which closing would otherwise wait for.
   *
   * @param {string} session
   */
  closeSession(session) {
    for (const [id, other] of pending) {
      if (other.connection === this && other.session === session) channel.cancel(id);
    }
    return this.request("closeSession", { session });
  }
}

/** @param {string} json */
function errorOf(json) {
  const { name, message, ...details } = JSON.parse(json);
  return Object.assign(new ERROR_CLASSES[name](message), details);
}

/**
 * @param {string} kind
 * @param {number} id
 * @param {any} question
 * @param {Buffer | null} [bytes]
 */
async function answer(kind, id, question, bytes) {
  const served = pending.get(question.call);
  try {
    const connection = connections.get(question.workspace)?.deref();
    // The application's own file operations meet the policy too, and belong to no call.
    const call = question.call === null ? new Call({}) : served?.call;
    if (!connection || !call) throw new Error("the call has ended");
    const reply = () => replyTo(kind, question, bytes, connection, call);
    channel.answer(id, false, encode(await call.runInAsyncScope(reply), "the result"));
  } catch (error) {
    if (kind === "output") served?.stop(error);
    channel.answer(id, true, messageOf(error));
  }
}

/**
 * @param {string} kind
 * @param {any} question
 * @param {Buffer | null | undefined} bytes
 * @param {Connection} connection
 * @param {Call} call
 */
async function replyTo(kind, { name, session, timeLeftMs, argument }, bytes, connection, call) {
  if (kind === "output") return void (await call.output(name, /** @type {Buffer} */ (bytes)));
  const context = {
    data: call.data,
    session: session ?? undefined,
    timeLeftMs: timeLeftMs ?? undefined,
    get signal() {
      return call.signal;
    },
  };
  if (kind === "hook") return connection.hooks[name](Object.assign(context, untag(argument)));
  return connection.tools.get(name)?.execute(untag(argument), context);
}

/**
 * Anything can be thrown, and the guest waits for an answer whatever it was.
 *
 * @param {any} error
 */
function messageOf(error) {
  try {
    return String(error?.message || error);
  } catch {
    return "it threw something that has no message";
  }
}

module.exports = { Connection };
