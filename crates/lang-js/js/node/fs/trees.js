// The operations of `fs` that copy, remove and list whole trees.
"use strict";

const { coded } = require("../errors");
const { dirname, join, resolve } = require("../path");
const { constants, pathOf } = require("./arguments");
const fs = require("./operations");
const { syscall } = require("./syscall");

const CHUNK = 2 ** 20;

/** @param {any} a @param {any} b */
const isSameFile = (a, b) => b !== undefined && a.ino === b.ino && a.dev === b.dev;
/** @param {string} path @param {"stat" | "lstat"} [how] */
const find = (path, how = "lstat") => fs[how](path, { throwIfNoEntry: false, bigint: true });

/** @param {PathLike} path @param {Options} [options] */
function rm(path, options) {
  const root = pathOf(path);
  const found = fs.lstat(root, { throwIfNoEntry: !options?.force });
  if (!found) return;
  if (!found.isDirectory()) return fs.unlink(root);
  if (!options?.recursive) {
    const error = coded(
      Error,
      "ERR_FS_EISDIR",
      `Path is a directory: rm returned EISDIR (is a directory) ${root}`,
    );
    throw Object.assign(error, { errno: 21, syscall: "rm", path: root });
  }
  for (const entry of fs.readdir(root, { withFileTypes: true })) {
    const inner = `${root}/${entry.name}`;
    if (entry.isDirectory()) rm(inner, options);
    else fs.unlink(inner);
  }
  fs.rmdir(root);
}

/** @param {PathLike} from @param {PathLike} to @param {number} [mode] */
function copyFile(from, to, mode) {
  const paths = [pathOf(from, "src"), pathOf(to, "dest")];
  const call = (/** @type {string} */ op, /** @type {unknown[]} */ ...args) =>
    syscall("copyfile", paths, op, ...args);
  const { O_CREAT, O_EXCL, O_TRUNC, O_WRONLY, COPYFILE_EXCL } = constants;
  const handles = [call("open", paths[0], 0, 0)];
  try {
    // Reading comes first, so that a source that is a folder leaves the target as it was.
    let data = call("read", handles[0], CHUNK);
    const found = find(paths[0], "stat");
    const exclusive = mode & COPYFILE_EXCL ? O_EXCL : 0;
    if (!exclusive && isSameFile(found, find(paths[1], "stat"))) return;
    handles.push(
      call("open", paths[1], O_WRONLY | O_CREAT | O_TRUNC | exclusive, Number(found.mode) & 0o777),
    );
    for (; data.length > 0; data = call("read", handles[0], CHUNK)) call("write", handles[1], data);
  } finally {
    for (const handle of handles) call("close", handle);
  }
}

/** @param {PathLike} from @param {PathLike} to @param {Options} [options] */
function cp(from, to, options = {}) {
  const [source, target] = [pathOf(from, "src"), pathOf(to, "dest")];
  const {
    dereference,
    errorOnExist,
    filter,
    force = true,
    preserveTimestamps,
    recursive,
  } = options;
  if (filter && !filter(source, target)) return;
  const found = fs[dereference ? "stat" : "lstat"](source, { bigint: true });
  const existing = find(target);
  if (isSameFile(found, existing))
    throw coded(Error, "ERR_FS_CP_EINVAL", "src and dest cannot be the same");
  if (found.isDirectory()) {
    if (!recursive)
      throw coded(
        Error,
        "ERR_FS_EISDIR",
        `Recursive option not enabled, cannot copy a directory: ${source}`,
      );
    if (resolve(target).startsWith(join(resolve(source), "/"))) {
      throw coded(
        Error,
        "ERR_FS_CP_EINVAL",
        `cannot copy ${source} to a subdirectory of self ${target}`,
      );
    }
    fs.mkdir(target, { recursive: true });
    for (const name of fs.readdir(source)) cp(join(source, name), join(target, name), options);
    return;
  }
  if (existing && !force) {
    if (errorOnExist) throw coded(Error, "ERR_FS_CP_EEXIST", `${target} already exists`);
    return;
  }
  fs.mkdir(dirname(target), { recursive: true });
  if (found.isSymbolicLink()) {
    if (existing) fs.unlink(target);
    return fs.symlink(fs.readlink(source), target);
  }
  copyFile(source, target);
  if (preserveTimestamps) fs.utimes(target, found.atime, found.mtime);
}

/** An open folder. */
class Dir {
  #entries;

  /** @param {PathLike} path @param {Options} [options] */
  constructor(path, options) {
    this.path = pathOf(path);
    this.#entries = fs.readdir(path, { ...options, withFileTypes: true }).values();
  }

  readSync() {
    return this.#entries.next().value ?? null;
  }

  closeSync() {
    this.#entries = [].values();
  }

  async read() {
    return this.readSync();
  }

  async close() {
    this.closeSync();
  }

  async *[Symbol.asyncIterator]() {
    yield* this.#entries;
  }
}

/** @param {PathLike} path @param {Options} [options] */
const opendir = (path, options) => new Dir(path, options);

module.exports = { copyFile, cp, opendir, rm };
