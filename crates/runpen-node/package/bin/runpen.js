#!/usr/bin/env node
// The `runpen` command. It runs in the native module, so that the package holds the engines once.
"use strict";

const native = require("../lib/native.js");

// Node's own handlers end the process, and the command's would call them. Removing a signal's last
// listener puts the system's default back.
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => {}).removeAllListeners(signal);
}
process.exit(native.main(["runpen", ...process.argv.slice(2)]));
