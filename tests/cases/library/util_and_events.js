const util = require("util");
const EventEmitter = require("events");
const deep = { z: 1, a: { b: { c: [1, 2] } } };
for (const options of [{ depth: 0 }, { depth: null }, { compact: false }, { sorted: true }, { breakLength: 10 }, { colors: true }, { breakLength: Infinity, compact: true }]) {
  console.log(JSON.stringify(util.inspect(deep, options)));
}
console.log(util.inspect(deep, false, null), util.inspect("q"), util.inspect([1, 2, 3], { maxArrayLength: 1 }), util.inspect(1234567, { numericSeparator: true }));
console.log(util.format("%s=%d", "a", 1.5, [1]), util.format("%o", [1]), util.isDeepStrictEqual([1], ["1"]), util.types.isDate(new Date()), util.types.isPromise({ then() {} }));
console.log(util.parseArgs({ args: ["-vn3", "--tag", "a", "--tag=b", "file"], allowPositionals: true, options: {
  verbose: { type: "boolean", short: "v" }, count: { type: "string", short: "n" }, tag: { type: "string", multiple: true }, out: { type: "string", default: "-" },
} }));
function Legacy() {
  EventEmitter.call(this);
}
util.inherits(Legacy, EventEmitter);
const emitter = new Legacy();
const listener = function (...args) {
  console.log("on", args, this === emitter);
};
emitter.on("x", listener).once("x", () => console.log("once")).prependListener("x", () => console.log("first"));
console.log(emitter.emit("x", 1, 2), emitter.listenerCount("x"), emitter.off("x", listener).emit("x"), emitter.emit("y"), emitter.eventNames());
console.log(emitter.removeAllListeners().eventNames(), emitter.getMaxListeners());
try {
  emitter.emit("error", "text");
} catch (error) {
  console.log(error.code, error.message);
}
(async () => {
  process.nextTick(() => emitter.emit("ready", 1, 2));
  console.log(await EventEmitter.once(emitter, "ready"), await util.promisify(setTimeout)(1, "slept"));
  setImmediate(() => [1, 2, 3].forEach((n) => emitter.emit("n", n)));
  for await (const [n] of EventEmitter.on(emitter, "n")) if (console.log(n) ?? n === 2) break;
  await util.promisify((callback) => callback(new Error("failed")))().catch((error) => console.log(error.message));
  const controller = new AbortController();
  const sleep = require("timers/promises").setTimeout(60000, null, { signal: controller.signal });
  controller.abort();
  await sleep.catch((error) => console.log(error.name, error.code, controller.signal.reason.name));
  util.callbackify(async (n) => n + 1)(1, console.log);
})();
//| how = "file"
//| stdout = '''
//| "{ z: 1, a: [Object] }"
//| "{\n  z: 1,\n  a: { b: { c: [ 1, 2 ] } }\n}"
//| "{\n  z: 1,\n  a: {\n    b: {\n      c: [Array]\n    }\n  }\n}"
//| "{ a: { b: { c: [Array] } }, z: 1 }"
//| "{\n  z: 1,\n  a: {\n    b: {\n      c: [Array]\n    }\n  }\n}"
//| "{ z: \u001b[33m1\u001b[39m, a: { b: { c: \u001b[36m[Array]\u001b[39m } } }"
//| "{ z: 1, a: { b: { c: [Array] } } }"
//| {
//|   z: 1,
//|   a: { b: { c: [ 1, 2 ] } }
//| } 'q' [ 1, ... 2 more items ] 1_234_567
//| a=1.5 [ 1 ] [ 1, [length]: 1 ] false true false
//| {
//|   values: [Object: null prototype] {
//|     verbose: true,
//|     count: '3',
//|     tag: [ 'a', 'b' ],
//|     out: '-'
//|   },
//|   positionals: [ 'file' ]
//| }
//| first
//| on [ 1, 2 ] true
//| once
//| first
//| true 2 true false [ 'x' ]
//| [] 10
//| ERR_UNHANDLED_ERROR Unhandled error. ('text')
//| [ 1, 2 ] slept
//| 1
//| 2
//| failed
//| AbortError ABORT_ERR AbortError
//| null 2
//| '''
