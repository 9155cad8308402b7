// Evaluations and sessions, on the shared driver. A job ends when Node's event loop is empty.
"use strict";

const { writeSync } = require("node:fs");
const process = require("node:process");
const { setImmediate } = require("node:timers");
const { pathToFileURL } = require("node:url");
const { inspect } = require("node:util");
const { send } = require("./channel");
const evaluate = require("./evaluate");
const { exposeCommonjs, importHere } = require("./program");
const stack = require("./stack");

const { Error, Promise } = globalThis;
/** Node's exit code for a top-level await that nothing is left to settle. */
const UNSETTLED = 13;
/** What `process.exit` throws in a session, which outlives it. */
const EXITED = Symbol("exited");

const platform = {
  import: importHere,
  inspect,
  meta: () => ({ url: pathToFileURL("[eval]").href }),
};

/** @param {Job} first @param {() => Job} nextJob waits for another */
function serve(first, nextJob) {
  let job = first;
  /** @type {{ value: unknown } | undefined} What the top level gave, once it has ended. */
  let completion;
  const exit = process.exit;

  function begin() {
    completion = process.exitCode = undefined;
    if (job.job === "finish") exit(0);
    const mine = job;
    let run;
    try {
      run = evaluate.prepare(job, platform);
    } catch (error) {
      if (!job.session || !evaluate.isUnfinished(error)) return fail(error, "syntax");
      return end(["incomplete", `SyntaxError: ${error.message}`]);
    }
    const value = run();
    if (!(value instanceof Promise)) return void (completion = { value });
    value.then(
      (value) => job === mine && (completion = { value }),
      (error) => job === mine && setImmediate(() => process.emit("uncaughtException", error)),
    );
  }

  /** @param {Reply} reply */
  function end(reply) {
    if (!job.session) {
      process.on("exit", (code) => send(["reply", ...(code ? ["exit", code] : reply)]));
      exit();
    }
    send(["reply", ...reply]);
    job = nextJob();
    setImmediate(begin);
  }

  /** @param {any} error @param {string} kind */
  function fail(error, kind) {
    let [text, summary] = ["Uncaught exception", "Uncaught exception"];
    try {
      const isError = error instanceof Error;
      text = isError ? stack.excerpt(error) + inspect(error) : `Uncaught ${inspect(error)}`;
      summary = isError ? stack.headline(error) : text;
    } catch {
      // A value that throws when it is printed is still reported.
    }
    writeSync(2, `${text}\n`);
    end([kind, summary]);
  }

  function conclude() {
    if (!completion) {
      writeSync(2, "Warning: Detected unsettled top-level await\n");
      return end(["exit", UNSETTLED]);
    }
    const reply = evaluate.replyWith(completion.value, job, platform);
    if (reply[0] === "unconvertible") writeSync(2, `${reply[1]}\n`);
    end(process.exitCode ? ["exit", +process.exitCode] : reply);
  }

  exposeCommonjs();
  Error.prepareStackTrace = stack.prepareStack;
  process.argv = [process.execPath];
  process.on("beforeExit", conclude);
  process.on("uncaughtException", (error) => {
    if (error !== EXITED && process.listenerCount("uncaughtException") === 1) fail(error, "raised");
  });
  if (job.session) {
    process.exit = (code) => {
      end(["exit", +(code ?? process.exitCode ?? 0)]);
      throw EXITED;
    };
  }
  setImmediate(begin);
}

module.exports = { serve };
