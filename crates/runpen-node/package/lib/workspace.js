// Workspaces and their sessions. `index.d.ts` documents each method.
"use strict";

const { randomUUID } = require("node:crypto");

const check = require("./check.js");
const { Connection } = require("./connection.js");
const options = require("./options.js");
const { Queue } = require("./queue.js");
const { replyOf, resultOf } = require("./results.js");
const { stream } = require("./stream.js");
const { encode } = require("./values.js");

/**
 * @typedef {import("../index.js").Session} SessionApi
 * @typedef {import("../index.js").Workspace} WorkspaceApi
 * @typedef {Connection["request"]} Send
 */

const checkFormat = check.oneOf("anthropic", "openai", "openai-responses");

/**
 * @param {Send} send
 * @param {"run" | "eval"} operation
 * @param {any} call the program and the options, checked
 */
async function execute(send, operation, { signal, data, onOutput, stdin, inputs, ...request }) {
  request.inputs = inputs && encode(inputs, "options.inputs");
  request.isStreamed = onOutput !== undefined;
  return resultOf(await send(operation, request, { signal, data, onOutput }, stdin));
}

/** The files of a workspace or a session. */
class Files {
  #send;

  /** @param {Send} send */
  constructor(send) {
    this.#send = send;
  }

  /**
   * @param {string} path
   * @param {unknown} [given]
   * @returns {Promise<any>}
   */
  async readFile(path, given) {
    const named = typeof given === "string" ? { encoding: given } : given;
    const { encoding, maxBytes } = options.readOptions(named, "options");
    const content = await this.#send("readFile", { path: check.string(path, "path"), maxBytes });
    return encoding ? content.toString() : content;
  }

  /** @type {WorkspaceApi["writeFile"]} */
  async writeFile(path, content) {
    const request = { path: check.string(path, "path") };
    await this.#send("writeFile", request, {}, check.bytes(content, "content"));
  }

  /** @type {WorkspaceApi["removeFile"]} */
  async removeFile(path) {
    await this.#send("removeFile", { path: check.string(path, "path") });
  }

  /** @type {WorkspaceApi["listDir"]} */
  async listDir(path) {
    return this.#send("listDir", { path: check.string(path, "path") });
  }
}

/** @implements {SessionApi} */
class Session extends Files {
  #send;
  #close;
  #language;
  /** Only of evaluations, since a tool may use the files of the session that it serves. */
  #queue = new Queue();

  /**
   * @param {string} name
   * @param {string | undefined} language
   * @param {Connection} connection
   */
  constructor(name, language, connection) {
    if (!connection) throw new TypeError("make a Session with workspace.session()");
    /** @type {Promise<void> | undefined} */
    let closing;
    /** @type {Send} */
    const send = async (operation, request, ...rest) => {
      if (closing) {
        throw Object.assign(new Error("the session is closed"), { code: "ERR_RUNPEN_CLOSED" });
      }
      return connection.request(operation, { ...request, session: name }, ...rest);
    };
    super(send);
    this.name = name;
    this.#language = language;
    this.#send = send;
    this.#close = () => (closing ??= connection.closeSession(name));
  }

  /** @type {SessionApi["eval"]} */
  async eval(code, given) {
    const checked = options.evalOptions(given, "options");
    /** @type {Send} */
    const inTurn = (...request) => this.#queue.add(() => this.#send(...request), checked.signal);
    const program = { code: check.string(code, "code") };
    return execute(inTurn, "eval", { language: this.#language, ...program, ...checked });
  }

  /** @type {SessionApi["stream"]} */
  stream(code, given) {
    return stream((streamed) => this.eval(code, streamed), options.evalOptions(given, "options"));
  }

  async close() {
    await this.#close();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/** @implements {WorkspaceApi} */
class Workspace extends Files {
  #connection;
  #send;
  /** @type {Promise<unknown> | undefined} */
  #closing;

  /** @param {import("../index.js").WorkspaceOptions} [given] */
  constructor(given) {
    const { tools = {}, policy = {}, ...settings } = options.workspaceOptions(given, "options");
    const named = Object.entries(tools);
    settings.tools = named.map(([name, tool]) => ({ name, ...tool.definition }));
    settings.mounts = Object.entries(settings.mounts ?? {});
    settings.hooks = Object.keys(policy);
    const connection = new Connection(settings, new Map(named), policy);
    const send = connection.request.bind(connection);
    super(send);
    this.#connection = connection;
    this.#send = send;
  }

  /** @type {WorkspaceApi["run"]} */
  async run(code, given) {
    const isFile = typeof code === "object" && code?.file !== undefined;
    const program = isFile
      ? options.fileProgram(code, "code")
      : { code: check.string(code, "code") };
    return execute(this.#send, "run", { ...program, ...options.runOptions(given, "options") });
  }

  /** @type {WorkspaceApi["stream"]} */
  stream(code, given) {
    return stream((streamed) => this.run(code, streamed), options.runOptions(given, "options"));
  }

  /** @type {WorkspaceApi["eval"]} */
  async eval(code, given) {
    const program = { code: check.string(code, "code") };
    return execute(this.#send, "eval", { ...program, ...options.evalOptions(given, "options") });
  }

  /** @type {WorkspaceApi["session"]} */
  session(name = randomUUID(), given = {}) {
    const { language } = options.sessionOptions(given, "options");
    return new Session(check.string(name, "name"), language, this.#connection);
  }

  /** @type {WorkspaceApi["sessions"]} */
  sessions() {
    return this.#send("sessions", {});
  }

  /** @type {WorkspaceApi["changes"]} */
  changes() {
    return this.#send("changes", {});
  }

  /** @type {WorkspaceApi["diff"]} */
  diff() {
    return this.#send("diff", {});
  }

  async commit() {
    await this.#send("commit", {});
  }

  async discard() {
    await this.#send("discard", {});
  }

  /** @type {WorkspaceApi["toolStubs"]} */
  async toolStubs(language) {
    if (language !== undefined) check.string(language, "language");
    return this.#send("toolStubs", { language });
  }

  /** @type {WorkspaceApi["instructions"]} */
  instructions() {
    return this.#send("instructions", {});
  }

  /**
   * @param {string} [format]
   * @returns {Promise<any>}
   */
  async toolDefinitions(format) {
    if (format !== undefined) checkFormat(format, "format");
    return this.#send("toolDefinitions", { format });
  }

  /** @type {WorkspaceApi["callTool"]} */
  async callTool(name, args, given) {
    const control = options.toolCallOptions(given, "options");
    const request = {
      name: check.string(name, "name"),
      // The model's own text goes on unparsed, so that it is told if that is not JSON.
      arguments: typeof args === "string" ? args.toWellFormed() : JSON.stringify(args ?? {}),
      isStreamed: control.onOutput !== undefined,
    };
    return replyOf(await this.#send("callTool", request, control));
  }

  async close() {
    await (this.#closing ??= this.#send("close", {}));
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

module.exports = { Session, Workspace };
