// The operations of `fs`, in the form that blocks. The other two forms are made from these.
"use strict";

const { bytesOf, dataOf, wrap } = require("../buffer");
const { expectInteger } = require("../errors");
const { join, dirname } = require("../path");
const {
  constants,
  fdOf,
  fileOf,
  flagsOf,
  modeOf,
  optionsOf,
  pathOf,
  timeOf,
} = require("./arguments");
const { Dirent, Stats } = require("./entries");
const { syscall, systemError } = require("./syscall");

const [ENOENT, EACCES, EEXIST, ENOTDIR, EISDIR] = [2, 13, 17, 20, 21];

/** An operation on one path. @param {string} name @param {string} op @param {PathLike} path @param {unknown[]} args */
function at(name, op, path, ...args) {
  const text = pathOf(path);
  return syscall(name, [text], op, text, ...args);
}

/** @param {"stat" | "lstat"} op @returns {(path: PathLike, options?: Options) => any} */
const statBy = (op) => (path, options) => {
  try {
    return new Stats(at(op, op, path), options?.bigint);
  } catch (error) {
    if (options?.throwIfNoEntry === false && [ENOENT, ENOTDIR].includes(-error.errno))
      return undefined;
    throw error;
  }
};

/** A name from the host, which is bytes where it is not UTF-8. @param {any} name @param {any} options */
function nameOf(name, options) {
  if ((options?.encoding ?? options) === "buffer") return wrap(bytesOf(name, "utf8", "name"));
  return typeof name === "string" ? name : native.call("decode", name, "utf8");
}

/** Where to read or write, or null for the file's own position. @param {any} position */
const offsetOf = (position) => (position !== null && position >= 0 ? position : null);

/** Makes a folder and its parents, and returns the first that it made. @param {string} path @param {number} mode */
function makeAll(path, mode) {
  try {
    at("mkdir", "mkdir", path, mode);
    return path;
  } catch (error) {
    if (error.errno === -ENOENT && dirname(path) !== path && path !== "") {
      const first = makeAll(dirname(path), mode);
      return makeAll(path, mode) && (first ?? path);
    }
    if (operations.stat(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    throw error;
  }
}

/** @type {Record<string, Callback>} */
const operations = {
  open(path, flags, mode) {
    const file = fileOf(pathOf(path));
    return typeof file === "number"
      ? file
      : at("open", "open", file, flagsOf(flags ?? "r"), modeOf(mode ?? 0o666));
  },
  close: (fd) => void syscall("close", [], "close", fdOf(fd)),
  fsync: (fd) => void syscall("fsync", [], "sync", fdOf(fd)),
  fdatasync: (fd) => operations.fsync(fd),

  read(fd, buffer, offset, length, position) {
    if (typeof offset === "object" && offset !== null) ({ offset, length, position } = offset);
    const bytes = bytesOf(buffer, null, "buffer");
    expectInteger((offset ??= 0), "offset", 0, bytes.length);
    expectInteger((length ??= bytes.length - offset), "length", 0, bytes.length - offset);
    let count = 0;
    // The host reads 1 MiB at most, where Node fills the buffer.
    for (
      let data;
      count < length && count % 2 ** 20 === 0 && data?.length !== 0;
      count += data.length
    ) {
      const from = offsetOf(position) === null ? null : Number(position) + count;
      data = syscall("read", [], "read", fdOf(fd), length - count, from);
      bytes.set(data, offset + count);
    }
    return count;
  },

  write(fd, data, ...rest) {
    if (typeof data === "string") {
      return syscall(
        "write",
        [],
        "write",
        fdOf(fd),
        dataOf(data, rest[1], "buffer"),
        offsetOf(rest[0]),
      );
    }
    const bytes = bytesOf(data, null, "buffer");
    const named = typeof rest[0] === "object" && rest[0] !== null;
    const { offset, length, position } = named
      ? rest[0]
      : { offset: rest[0], length: rest[1], position: rest[2] };
    const start = offset ?? 0;
    expectInteger(start, "offset", 0, bytes.length);
    expectInteger(length ?? 0, "length", 0, bytes.length - start);
    const part = bytes.subarray(start, start + (length ?? bytes.length));
    return syscall("write", [], "write", fdOf(fd), part, offsetOf(position));
  },

  readFile(path, options) {
    const { encoding, flag } = optionsOf(options);
    const file = fileOf(path);
    try {
      const content = native.call("read_file", file, flag ? flagsOf(flag) : 0, encoding);
      return encoding ? content : wrap(content);
    } catch (failure) {
      if (typeof failure !== "number") throw failure;
      const opened = failure === EISDIR || typeof file === "number";
      throw opened ? systemError(failure, "read", []) : systemError(failure, "open", [file]);
    }
  },

  writeFile(path, data, options, usualFlag = "w") {
    const { encoding, flag, mode } = optionsOf(options);
    const [file, content] = [fileOf(path), dataOf(data, encoding, "data")];
    if (typeof file === "number") syscall("write", [], "write", file, content);
    else at("open", "write_file", file, flagsOf(flag ?? usualFlag), modeOf(mode ?? 0o666), content);
  },
  appendFile: (path, data, options) => operations.writeFile(path, data, options, "a"),

  ftruncate: (fd, size) =>
    void syscall("ftruncate", [], "truncate", fdOf(fd), Math.max(size ?? 0, 0)),
  truncate(path, size) {
    const fd = operations.open(path, "r+");
    try {
      operations.ftruncate(fd, size);
    } finally {
      operations.close(fd);
    }
  },

  stat: statBy("stat"),
  lstat: statBy("lstat"),
  fstat(fd, options) {
    const found =
      fdOf(fd) <= 2
        ? [constants.S_IFIFO | 0o600, 0, 0, 0, 0, 0]
        : syscall("fstat", [], "fstat", fd);
    return new Stats(found, options?.bigint);
  },
  access(path, mode) {
    at("access", "access", path, Boolean(mode & constants.W_OK));
    if (mode & constants.X_OK && !(operations.stat(path).mode & 0o111)) {
      throw systemError(EACCES, "access", [pathOf(path)]);
    }
  },

  readdir(path, options) {
    const found = [];
    const folders = [""];
    for (const folder of folders) {
      const parent = folder ? join(pathOf(path), folder) : pathOf(path);
      /** @type {[any, number][]} */
      const entries = at("scandir", "readdir", parent);
      for (const [name, mode] of entries.sort(([a], [b]) => (a < b ? -1 : 1))) {
        const inner = folder ? `${folder}/${nameOf(name)}` : name;
        found.push(
          options?.withFileTypes ? new Dirent(nameOf(name), mode, parent) : nameOf(inner, options),
        );
        if (options?.recursive && mode === constants.S_IFDIR) folders.push(nameOf(inner));
      }
    }
    return found;
  },

  mkdir(path, options) {
    const mode = modeOf((typeof options === "object" ? options?.mode : options) ?? 0o777);
    if (!options?.recursive) return void at("mkdir", "mkdir", path, mode);
    return makeAll(pathOf(path), mode);
  },
  mkdtemp(prefix) {
    const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    for (;;) {
      const path =
        pathOf(prefix, "prefix") +
        Array.from(native.call("random", 6), (byte) => LETTERS[byte % 62]).join("");
      try {
        syscall("mkdtemp", [`${pathOf(prefix)}XXXXXX`], "mkdir", path, 0o700);
        return path;
      } catch (error) {
        if (error.errno !== -EEXIST) throw error;
      }
    }
  },

  rmdir: (path, options) =>
    void (options?.recursive ? operations.rm(path, options) : at("rmdir", "rmdir", path)),
  unlink: (path) => void at("unlink", "unlink", path),
  rename(from, to) {
    const paths = [pathOf(from, "oldPath"), pathOf(to, "newPath")];
    syscall("rename", paths, "rename", ...paths);
  },
  symlink(target, path) {
    const paths = [pathOf(target, "target"), pathOf(path)];
    syscall("symlink", paths, "symlink", ...paths);
  },
  readlink: (path, options) => nameOf(at("readlink", "readlink", path), options),
  realpath: (path, options) => nameOf(at("lstat", "realpath", path), options),

  chmod: (path, mode) => void at("chmod", "setattr", path, modeOf(mode)),
  fchmod: (fd, mode) => void syscall("fchmod", [], "setattr", fdOf(fd), modeOf(mode)),
  utimes: (path, atime, mtime) =>
    void at("utime", "setattr", path, null, timeOf(atime), timeOf(mtime)),
  lutimes: (path, atime, mtime) =>
    void at("lutime", "setattr", path, null, timeOf(atime), timeOf(mtime), true),
  futimes: (fd, atime, mtime) =>
    void syscall("futime", [], "setattr", fdOf(fd), null, timeOf(atime), timeOf(mtime)),
};

module.exports = operations;
