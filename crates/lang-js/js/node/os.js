// `os`. It describes the sandbox, which has one processor and no network, and not the host.
"use strict";

const { elapsed, process } = require("./process");

const homedir = () => process.env.HOME ?? "/tmp";
const totalmem = () => native.call("memory_limit");

module.exports = {
  EOL: "\n",
  devNull: "/dev/null",
  homedir,
  totalmem,
  freemem: () => Math.max(totalmem() - process.memoryUsage().rss, 0),
  tmpdir: () =>
    (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  platform: () => process.platform,
  arch: () => process.arch,
  machine: () => ({ x64: "x86_64", arm64: "aarch64" })[process.arch] ?? process.arch,
  type: () => "Linux",
  release: () => "0.0.0",
  version: () => "runpen",
  hostname: () => "runpen",
  endianness: () => (new Uint8Array(Uint32Array.of(1).buffer)[0] === 1 ? "LE" : "BE"),
  availableParallelism: () => 1,
  cpus: () => [{ model: "runpen", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  loadavg: () => [0, 0, 0],
  networkInterfaces: () => ({}),
  uptime: () => elapsed() / 1000,
  userInfo: () => ({
    uid: 0,
    gid: 0,
    username: process.env.USER ?? "guest",
    homedir: homedir(),
    shell: null,
  }),
};
