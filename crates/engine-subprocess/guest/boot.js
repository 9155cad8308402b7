// The first file that Node runs. It gets ready, and then waits for the host's job.
"use strict";

const process = require("node:process");
const { WAKEUP, call, receive, send } = require("./channel");
const program = require("./program");

const loader = require("node:module").createRequire(process.argv[1]);
const baseEnv = { ...process.env };
/** @type {any} A socket on which the host says that a tool call has finished. */
let wakeup;

/** The shared driver's way out. The event loop stays alive while a tool call is in flight. @param {string} op @param {unknown[]} args */
function callHost(op, ...args) {
  if (op === "tool_start") {
    wakeup ??= new (require("node:net").Socket)({ fd: WAKEUP, writable: false })
      .on("data", () => {
        tools.wait(0);
        if (!tools.busy()) wakeup.unref();
      })
      .unref();
  }
  const result = call(op, ...args);
  if (op === "tool_start") wakeup.ref();
  return result;
}

/** @type {Function | undefined} The tool that the guest called last. */
let calledTool;

/** What `ToolError` extends: an error whose trace starts at the guest's call. @param {unknown[]} args */
function ErrorAtCall(...args) {
  const error = Reflect.construct(Error, args, new.target);
  Error.captureStackTrace(error, calledTool ?? new.target);
  return error;
}
Object.setPrototypeOf(ErrorAtCall, Error).prototype = Error.prototype;

/** @param {Callback} inner a tool */
function noteCaller(inner) {
  const tool = (/** @type {unknown} */ args) => {
    calledTool = tool;
    const result = inner(args);
    calledTool = undefined;
    return result;
  };
  return tool;
}

/** Loads a file of the shared driver, which expects `native` in its scope. @param {string} name */
function loadDriver(name) {
  const file = loader.resolve(name);
  const module = (loader.cache[file] = { exports: {}, loaded: true });
  const source = require("node:fs").readFileSync(file, "utf8");
  // A guest may bind any global, so each file receives the ones that it relies on.
  const intrinsics = "Array Error Map Math Number Object Promise Set String Uint8Array".split(" ");
  const parameters = ["require", "module", "native", ...intrinsics];
  const native = { call: callHost, compile: program.compile };
  const values = intrinsics.map((one) =>
    name === "./tools" && one === "Error" ? ErrorAtCall : globalThis[one],
  );
  program.compile(source, file, parameters)(loader, module, native, ...values);
  return /** @type {any} */ (module.exports);
}

/** @returns {Job} */
function nextJob() {
  const job = receive();
  if (job.moved) process.chdir(job.cwd);
  if (job.env) {
    const env = { ...baseEnv, ...job.env };
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    Object.assign(process.env, env);
  }
  tools.begin(job);
  wakeup?.unref();
  return job;
}

/** Defines a global that is made on first use. @param {string} name @param {() => unknown} make */
function lazily(name, make) {
  const settle = (/** @type {unknown} */ value) =>
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true })[name];
  Object.defineProperty(globalThis, name, {
    get: () => settle(make()),
    set: settle,
    configurable: true,
  });
}

const [, tools] = ["./values", "./tools", "./stack", "./compile", "./evaluate"].map(loadDriver);
lazily("tools", () => tools.makeTools(noteCaller));
lazily("help", () => tools.help);
lazily("ToolError", () => tools.ToolError);
// Writes then reach the pipe before they return, so output survives a kill. This also spares the
// job the loading of streams.
for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking(true);
new (require("node:console").Console)(new (require("node:stream").PassThrough)()).log(0);

/** Spares the caller Node's teardown. A failure is printed only after this, so it has to wait. @param {number} code */
function replyEarly(code) {
  const isLast = Reflect.get(process, "_exiting") && process.listenerCount("exit") === 1;
  if (code === 0 && !process.exitCode && isLast) send(["reply", "exit", 0]);
}

const job = nextJob();
if (job.job === "run") {
  process.on("exit", replyEarly);
  try {
    program.start(job);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    process.stderr.write(`${error.stack}\n`);
    process.exitCode = 1;
  }
} else {
  require("./console").serve(job, nextJob);
}
