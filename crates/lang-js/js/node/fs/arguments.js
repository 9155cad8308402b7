// The arguments of `fs`, checked and put as the host wants them.
"use strict";

const { encodingOf } = require("../buffer");
const { expectInteger, invalidType, invalidValue } = require("../errors");
const { URL, fileURLToPath } = require("../url");

const constants = {
  F_OK: 0,
  X_OK: 1,
  W_OK: 2,
  R_OK: 4,
  COPYFILE_EXCL: 1,
  O_RDONLY: 0,
  O_WRONLY: 1,
  O_RDWR: 2,
  O_CREAT: 0o100,
  O_EXCL: 0o200,
  O_TRUNC: 0o1000,
  O_APPEND: 0o2000,
  S_IFMT: 0o170000,
  S_IFREG: 0o100000,
  S_IFDIR: 0o40000,
  S_IFLNK: 0o120000,
  S_IFCHR: 0o20000,
  S_IFBLK: 0o60000,
  S_IFIFO: 0o10000,
  S_IFSOCK: 0o140000,
};
for (const [whom, all, shift] of /** @type {const} */ ([
  ["USR", "U", 6],
  ["GRP", "G", 3],
  ["OTH", "O", 0],
])) {
  constants[`S_IRWX${all}`] = 7 << shift;
  [..."XWR"].forEach((right, bit) => (constants[`S_I${right}${whom}`] = 1 << (bit + shift)));
}

/** Paths that stand for the standard streams. */
const STREAMS = new Map([
  ["/dev/stdin", 0],
  ["/dev/stdout", 1],
  ["/dev/stderr", 2],
]);

/** @param {any} path @returns {string} */
function pathOf(path, name = "path") {
  if (path instanceof URL) path = fileURLToPath(path);
  if (path instanceof Uint8Array) path = native.call("decode", path, "utf8");
  if (typeof path !== "string")
    throw invalidType(name, "of type string or an instance of Buffer or URL", path);
  if (path.includes("\0"))
    throw invalidValue(name, path, "must be a string, Uint8Array, or URL without null bytes");
  return path;
}

/** @param {any} fd @returns {number} */
function fdOf(fd) {
  expectInteger(fd, "fd", 0, 2 ** 31 - 1);
  return fd;
}

/** A descriptor, or else a path. @param {any} file @returns {string | number} */
function fileOf(file) {
  if (typeof file === "number" || typeof file?.fd === "number") return fdOf(file.fd ?? file);
  const path = pathOf(file);
  return STREAMS.get(path) ?? path;
}

/** @param {string | number} flags */
function flagsOf(flags) {
  if (typeof flags === "number") return flags;
  if (!/^(r|rs|sr|w|wx|xw|a|ax|xa|as|sa)\+?$/.test(flags)) throw invalidValue("flags", flags);
  const { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY } = constants;
  const creation = flags.includes("w")
    ? O_CREAT | O_TRUNC
    : flags.includes("a")
      ? O_CREAT | O_APPEND
      : 0;
  const access = flags.includes("+") ? O_RDWR : creation && O_WRONLY;
  return access | creation | (flags.includes("x") ? O_EXCL : 0);
}

/** @param {any} mode @returns {number} */
function modeOf(mode) {
  if (typeof mode === "string") {
    if (!/^[0-7]+$/.test(mode))
      throw invalidValue("mode", mode, "must be a 32-bit unsigned integer or an octal string");
    return Number.parseInt(mode, 8);
  }
  expectInteger(mode, "mode", 0, 2 ** 32 - 1);
  return mode;
}

/** Options that may be just an encoding. `encoding` comes out usual or null. @param {any} options @returns {Options} */
function optionsOf(options) {
  const given = typeof options === "string" ? { encoding: options } : { ...options };
  try {
    given.encoding =
      given.encoding && given.encoding !== "buffer" ? encodingOf(given.encoding) : null;
  } catch {
    throw invalidValue("encoding", given.encoding, "is invalid encoding");
  }
  return given;
}

/** Nanoseconds, from a date or from seconds. @param {any} time */
function timeOf(time) {
  const ms = time instanceof Date ? time.getTime() : Number(time) * 1000;
  if (!Number.isFinite(ms))
    throw invalidType("time", "an instance of Date or a time in seconds", time);
  return BigInt(Math.round(ms * 1000)) * 1000n;
}

module.exports = { constants, fdOf, fileOf, flagsOf, modeOf, optionsOf, pathOf, timeOf };
