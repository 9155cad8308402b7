// `fs` and `fs/promises`.
"use strict";

const { Buffer, dataOf } = require("../buffer");
const { aborted, expectType, unavailableFunctions } = require("../errors");
const { later } = require("../loop");
const { createInterface } = require("../readline");
const { Readable, Writable } = require("../streams");
const { constants, fileOf, optionsOf } = require("./arguments");
const { Dirent, Stats } = require("./entries");
const { syscall } = require("./syscall");

const operations = Object.assign(require("./operations"), require("./trees"));
const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/**
 * Does an operation now, so that operations keep their order, and reports it from the loop.
 * @param {() => unknown} work @param {Callback} resolve @param {Callback} reject
 */
function complete(work, resolve, reject) {
  try {
    const value = work();
    later(() => resolve(value));
  } catch (error) {
    // A bad argument is the caller's to see at once.
    if (error instanceof TypeError || error instanceof RangeError) throw error;
    later(() => reject(error));
  }
}

/** @param {() => unknown} work @returns {Promise<any>} */
const promise = (work) => new Promise((resolve, reject) => complete(work, resolve, reject));

/** @param {string} name @param {any[]} args */
function perform(name, args) {
  const signal = args.at(-1)?.signal;
  if (signal?.aborted) throw aborted(signal.reason);
  return operations[name](...args);
}

/** The buffer and other arguments of an asynchronous `read`, which may be one record. @param {any[]} args */
function readArguments(args) {
  return ArrayBuffer.isView(args[0]) ? args : [args[0]?.buffer ?? Buffer.alloc(16384), args[0]];
}

/** The parts of a stream that reads or writes a file. @param {any} path @param {Options} options @param {string} flags */
function fileDevice(path, options, flags) {
  const file = fileOf(options.fd ?? path);
  const device = {
    fd: -1,
    open: () =>
      (device.fd =
        typeof file === "number"
          ? file
          : operations.open(file, options.flags ?? flags, options.mode)),
    close() {
      if (options.autoClose === false) return;
      if (options.fd instanceof FileHandle) options.fd.close();
      else operations.close(device.fd);
    },
  };
  return device;
}

class ReadStream extends Readable {
  /** @param {any} path @param {any} [given] */
  constructor(path, given) {
    const options = optionsOf(given);
    const device = fileDevice(path, options, "r");
    const { start, end = Infinity, highWaterMark = 65536 } = options;
    let position = start ?? 0;
    const read = () => {
      const most = Math.max(Math.min(highWaterMark, end + 1 - position), 0);
      const bytes = syscall(
        "read",
        [],
        "read",
        device.fd,
        most,
        start === undefined ? null : position,
      );
      position += bytes.length;
      return bytes;
    };
    super({ ...device, read });
    this.path = path;
    if (options.encoding) this.setEncoding(options.encoding);
  }
}

class WriteStream extends Writable {
  /** @param {any} path @param {any} [given] */
  constructor(path, given) {
    const options = optionsOf(given);
    const device = fileDevice(path, options, "w");
    const write = (/** @type {unknown} */ data) =>
      syscall(
        "write",
        [],
        "write",
        device.fd,
        data,
        options.start === undefined ? null : options.start + this.bytesWritten,
      );
    super({ ...device, write, gathers: true });
    this.path = path;
    if (options.encoding) this.setDefaultEncoding(options.encoding);
  }
}

class FileHandle {
  /** @param {number} fd */
  constructor(fd) {
    this.fd = fd;
  }

  /** @param {any[]} args */
  read(...args) {
    const [buffer, ...rest] = readArguments(args);
    return promise(() => ({
      __proto__: null,
      bytesRead: operations.read(this.fd, buffer, ...rest),
      buffer,
    }));
  }

  /** @param {any} buffer @param {any[]} rest */
  write(buffer, ...rest) {
    return promise(() => ({
      __proto__: null,
      bytesWritten: operations.write(this.fd, buffer, ...rest),
      buffer,
    }));
  }

  close() {
    const { fd } = this;
    this.fd = -1;
    return promise(() => (fd < 0 ? undefined : operations.close(fd)));
  }

  /** @param {Options} [options] */
  createReadStream(options) {
    return new ReadStream(undefined, { ...options, fd: this });
  }

  /** @param {Options} [options] */
  createWriteStream(options) {
    return new WriteStream(undefined, { ...options, fd: this });
  }

  /** @param {Options} [options] */
  readLines(options) {
    return createInterface({ input: this.createReadStream(options) });
  }
}

const HANDLE_METHODS = {
  readFile: "readFile",
  writeFile: "writeFile",
  appendFile: "appendFile",
  stat: "fstat",
  truncate: "ftruncate",
  sync: "fsync",
  datasync: "fsync",
  chmod: "fchmod",
  utimes: "futimes",
};
for (const [method, name] of Object.entries(HANDLE_METHODS)) {
  FileHandle.prototype[method] = function (/** @type {unknown[]} */ ...args) {
    return promise(() => perform(name, [this.fd, ...args]));
  };
}

const MISSING = "watch watchFile link linkSync chown chownSync statfs statfsSync";
/** @type {Record<string, any>} */
const promises = { constants, ...unavailableFunctions("fs.promises", "watch link chown statfs") };
/** @type {Record<string, any>} */
const fs = {
  constants,
  promises,
  Dirent,
  Stats,
  ReadStream,
  WriteStream,
  F_OK: 0,
  X_OK: 1,
  W_OK: 2,
  R_OK: 4,
  ...unavailableFunctions("fs", MISSING),
  /** @param {any} path @param {any} [options] */
  createReadStream: (path, options) => new ReadStream(path, options),
  /** @param {any} path @param {any} [options] */
  createWriteStream: (path, options) => new WriteStream(path, options),
  /** @param {any} path */
  existsSync(path) {
    try {
      return native.call("access", fileOf(path), false) === null;
    } catch {
      return false;
    }
  },
  /** @param {any} path @param {Callback} callback */
  exists: (path, callback) => complete(() => fs.existsSync(path), callback, callback),
};

for (const name of Object.keys(operations)) {
  fs[`${name}Sync`] =
    name === "writeFile"
      ? (/** @type {any[]} */ ...args) => operations.writeFile(...args.slice(0, 3))
      : operations[name];
  fs[name] = (/** @type {any[]} */ ...args) => {
    const callback = name === "close" && args.length < 2 ? () => {} : args.pop();
    expectType(callback, "function", "cb");
    if (name === "read") args = [args[0], ...readArguments(args.slice(1))];
    const extra = name === "read" || name === "write" ? [args[1]] : [];
    const resolve = (/** @type {unknown} */ value) =>
      value === undefined ? callback(null) : callback(null, value, ...extra);
    complete(() => perform(name, args), resolve, callback);
  };
  if (!/^(f|read$|write$|close$)/.test(name)) {
    promises[name] = (/** @type {any[]} */ ...args) => promise(() => perform(name, args));
  }
}

/** @param {any[]} args */
promises.open = (...args) => promise(() => new FileHandle(operations.open(...args)));
/** Also takes the data in pieces. @param {any} path @param {any} data @param {any} [options] */
promises.writeFile = (path, data, options) => {
  const write = (/** @type {unknown} */ all) =>
    promise(() => perform("writeFile", [path, all, options]));
  const inPieces =
    typeof data === "object" &&
    !ArrayBuffer.isView(data) &&
    (data?.[Symbol.iterator] || data?.[Symbol.asyncIterator]);
  if (!inPieces) return write(data);
  return (async () => {
    const pieces = [];
    for await (const piece of data)
      pieces.push(Buffer.from(dataOf(piece, optionsOf(options).encoding, "data")));
    return write(Buffer.concat(pieces));
  })();
};
fs.realpathSync.native = fs.realpathSync;
fs.realpath.native = fs.realpath;
fs.exists[PROMISIFIED] = (/** @type {any} */ path) => promise(() => fs.existsSync(path));
for (const name of ["read", "write"]) {
  fs[name][PROMISIFIED] = (/** @type {number} */ fd, /** @type {any[]} */ ...args) =>
    new FileHandle(fd)[name](...args);
}

module.exports = fs;
