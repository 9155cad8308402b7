// Times one JavaScript library on one workload: `peers.js PEER HOW FILE`. See `peers.rs`.
"use strict";

const fs = require("node:fs");
const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const vm = require("node:vm");

const PAUSES_MS = { Paced: 5, Rested: 100 };

/** A new runtime and context for each run, with limits like ours; a session keeps one. */
async function quickjs(how, code) {
  const { getQuickJS, shouldInterruptAfterDeadline } = require("quickjs-emscripten");
  const module = await getQuickJS();
  let printed = "";

  function open() {
    const context = module.newContext();
    context.runtime.setMemoryLimit(256 << 20);
    const expose = (owner, name, work) =>
      context.newObject().consume((object) => {
        context.newFunction(name, work).consume((it) => context.setProp(object, name, it));
        context.setProp(context.global, owner, object);
      });
    expose("console", "log", (value) => void (printed += `${context.dump(value)}\n`));
    if (how === "Tools") {
      expose("tools", "add", (args) => {
        const { a, b } = context.dump(args);
        return context.newNumber(a + b);
      });
    }
    return context;
  }

  function evaluate(context, source) {
    printed = "";
    context.runtime.setInterruptHandler(shouldInterruptAfterDeadline(Date.now() + 30_000));
    const type = how === "Tools" ? "module" : "global";
    context.unwrapResult(context.evalCode(source, "main.js", { type })).dispose();
    context.runtime.executePendingJobs();
    return printed;
  }

  if (how === "Step") {
    const session = open();
    evaluate(session, "let x = 0");
    return () => evaluate(session, code);
  }
  return () => {
    const context = open();
    const stdout = evaluate(context, code);
    context.dispose();
    return stdout;
  };
}

/** This interpreter itself: no start-up and no sandbox. */
function node(how, code) {
  let runs = 0;
  return () => {
    let printed = "";
    // The comment keeps V8 from reusing what it compiled for an earlier run.
    const program = vm.compileFunction(`${code}\n// ${runs++}`, ["console"]);
    program({ log: (value) => (printed += `${value}\n`) });
    return printed;
  };
}

async function main(peer, how, file) {
  const ours = (...rest) => require("./package.js")(peer.split(",")[0], ...rest);
  const start = { "quickjs-emscripten": quickjs, node }[peer] ?? ours;
  const run = await start(how, fs.readFileSync(file, "utf8"));
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const samples = [];
    let stdout = "";
    while (samples.length < Number(line)) {
      if (how in PAUSES_MS) await sleep(PAUSES_MS[how]);
      const start = performance.now();
      stdout = run();
      if (stdout instanceof Promise) stdout = await stdout;
      samples.push((performance.now() - start) * 1e3);
    }
    console.log(JSON.stringify([samples, stdout]));
  }
}

main(...process.argv.slice(2));
