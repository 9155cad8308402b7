// The `process` object.
"use strict";

const { expectType, invalidType, unavailableFunctions } = require("./errors");
const EventEmitter = require("./events");
const { syscall } = require("./fs/syscall");
const loop = require("./loop");
const { Readable, Writable, flushStreams } = require("./streams");
const { now } = require("./timer-queue");

const EXECUTABLE = "/usr/bin/node";
/** The release of Node whose behaviour is followed. */
const VERSION = "20.20.2";

/** When the first job began, on the clock of `now`. */
let origin = 0;
let exiting = false;
let session = false;
/** @type {number | string | undefined} */
let exitCode;

/** @type {Record<string, string>} */
const variables = {};
const env = new Proxy(variables, {
  set: (target, name, value) => Reflect.set(target, name, `${value}`),
});

/** @param {number} fd */
function output(fd) {
  const write = (/** @type {unknown} */ data) => syscall("write", [], "write", fd, data);
  return Object.assign(new Writable({ write }), { fd });
}

/** @param {[number, number]} [since] */
function hrtime(since = [0, 0]) {
  const nanos = hrtime.bigint() - BigInt(since[0]) * 1_000_000_000n - BigInt(since[1]);
  return [Number(nanos / 1_000_000_000n), Number(nanos % 1_000_000_000n)];
}
hrtime.bigint = () => BigInt(Math.round(now() * 1e6));

/** @type {any} */
const process = Object.assign(new EventEmitter(), {
  title: "node",
  version: `v${VERSION}`,
  versions: { node: VERSION },
  release: { name: "node" },
  platform: "linux",
  arch: native.call("arch"),
  pid: 1,
  ppid: 0,
  argv: [EXECUTABLE],
  argv0: "node",
  execArgv: [],
  execPath: EXECUTABLE,
  env,
  stdin: Object.assign(new Readable({ read: () => syscall("read", [], "read", 0, 65536) }), {
    fd: 0,
  }),
  stdout: output(1),
  stderr: output(2),
  nextTick: loop.nextTick,
  hrtime,
  uptime: () => (now() - origin) / 1000,
  /** @param {number | string} [mask] a string is octal */
  umask: (mask) =>
    syscall("umask", [], "umask", typeof mask === "string" ? Number(`0o${mask}`) : (mask ?? null)),
  cwd: () => syscall("uv_cwd", [], "getcwd"),
  /** @param {string} directory */
  chdir(directory) {
    expectType(directory, "string", "directory");
    syscall("chdir", [process.cwd(), directory], "chdir", directory);
  },
  memoryUsage() {
    const [, , rss] = native.call("usage");
    return { rss, heapTotal: rss, heapUsed: rss, external: 0, arrayBuffers: 0 };
  },
  cpuUsage(since = { user: 0, system: 0 }) {
    const [user, system] = native.call("usage");
    return { user: user - since.user, system: system - since.system };
  },
  /** @param {number} [code] */
  exit(code) {
    if (code !== undefined) process.exitCode = code;
    const status = session ? Number(exitCode ?? 0) : exitWith(exitCode);
    flushStreams();
    native.call("exit", status);
  },
  /** @param {string | Error} warning @param {any} [type] */
  emitWarning(warning, type) {
    const name = (typeof type === "string" ? type : type?.type) ?? "Warning";
    const error = warning instanceof Error ? warning : Object.assign(new Error(warning), { name });
    loop.nextTick(() => {
      process.stderr.write(`(node:${process.pid}) ${error.name}: ${error.message}\n`);
      process.emit("warning", error);
    });
  },
  ...unavailableFunctions("process", "kill abort dlopen binding"),
});

Object.defineProperties(process, {
  [Symbol.toStringTag]: { value: "process" },
  exitCode: {
    enumerable: true,
    get: () => exitCode,
    set(code) {
      if (code !== null && code !== undefined && (code === "" || !Number.isInteger(Number(code)))) {
        throw invalidType("code", "of type number", code);
      }
      exitCode = code ?? undefined;
    },
  },
});

loop.onRejection((reason, promise) => process.emit("unhandledRejection", reason, promise));

/** Takes on a job's arguments and environment. @param {Job} job */
function beginProcess(job) {
  if (!session) origin = now();
  session = job.session === true;
  exiting = false;
  exitCode = undefined;
  if (job.env) {
    for (const name of Object.keys(variables)) delete variables[name];
    Object.assign(variables, job.env);
  }
  if (job.job === "run") {
    const script = job.path ?? job.name;
    process.argv = script ? [EXECUTABLE, script, ...job.args] : [EXECUTABLE, ...job.args];
  }
}

/** Runs the `exit` listeners, once, and gives the code to exit with. @param {typeof exitCode} code */
function exitWith(code) {
  exitCode = code;
  if (!exiting) {
    exiting = true;
    process.emit("exit", Number(code ?? 0));
  }
  return Number(exitCode ?? 0);
}

module.exports = { beginProcess, elapsed: () => now() - origin, exitWith, process };
