// Ticks, microtasks, timers, file callbacks and immediates run in Node's order.
const fs = require("fs");
const log = console.log;
setTimeout(() => {
  log("timeout 1");
  Promise.resolve().then(() => log("promise in timeout"));
  process.nextTick(() => log("tick in timeout"));
});
setTimeout(() => {
  log("timeout 2");
  fs.stat("/tmp", () => {
    setTimeout(() => (log("timeout after file"), intervals()));
    setImmediate(() => log("immediate after file"));
    setImmediate((a) => (log("second immediate", a), queueMicrotask(() => log("its microtask"))), "argument");
    clearImmediate(setImmediate(() => log("never")));
  });
}, 0);
clearTimeout(setTimeout(() => log("never"), 1));
clearTimeout(+setTimeout(() => log("never"), 1));
setTimeout(() => log("never"), 60000).unref();
Promise.resolve().then(() => (log("promise 1"), process.nextTick(() => log("tick in promise")))).then(() => log("promise 2"));
queueMicrotask(() => log("microtask"));
process.nextTick((a, b) => (log("tick", a, b), process.nextTick(() => log("nested tick"))), 1, 2);
(async () => {
  log("async start");
  await null;
  log("after await");
})();
function intervals() {
  let count = 0;
  const timer = setInterval(() => {
    log("interval", ++count);
    if (count === 3) clearInterval(timer);
  }, 2);
}
process.once("beforeExit", () => setTimeout(() => log("revived")));
process.on("exit", (code) => log("exit", code));
log("end of script");
//| how = "file"
//| stdout = '''
//| async start
//| end of script
//| tick 1 2
//| nested tick
//| promise 1
//| microtask
//| after await
//| promise 2
//| tick in promise
//| timeout 1
//| tick in timeout
//| promise in timeout
//| timeout 2
//| immediate after file
//| second immediate argument
//| its microtask
//| timeout after file
//| interval 1
//| interval 2
//| interval 3
//| revived
//| exit 0
//| '''
