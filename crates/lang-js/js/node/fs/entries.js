// What `stat` and `readdir` return.
"use strict";

const { constants } = require("./arguments");

class Entry {
  #type;

  /** @param {number} mode */
  constructor(mode) {
    this.#type = mode & constants.S_IFMT;
  }

  isFile() {
    return this.#type === constants.S_IFREG;
  }
  isDirectory() {
    return this.#type === constants.S_IFDIR;
  }
  isSymbolicLink() {
    return this.#type === constants.S_IFLNK;
  }
  isBlockDevice() {
    return this.#type === constants.S_IFBLK;
  }
  isCharacterDevice() {
    return this.#type === constants.S_IFCHR;
  }
  isFIFO() {
    return this.#type === constants.S_IFIFO;
  }
  isSocket() {
    return this.#type === constants.S_IFSOCK;
  }
}

class Stats extends Entry {
  /** @param {any[]} found as the host's `stat` gives it @param {boolean} [bigint] */
  constructor([mode, ino, dev, size, accessed, modified, changed], bigint) {
    super(mode);
    const ms = (/** @type {number | bigint} */ nanos) => Number(BigInt(nanos) / 1000n) / 1000;
    const [atimeMs, mtimeMs] = [ms(accessed), ms(modified)];
    const numbers = {
      dev,
      mode,
      nlink: 1,
      uid: 0,
      gid: 0,
      rdev: 0,
      blksize: 4096,
      ino,
      size,
      blocks: Math.ceil(size / 512),
      atimeMs,
      mtimeMs,
      ctimeMs: ms(changed),
      birthtimeMs: mtimeMs,
    };
    for (const [name, value] of Object.entries(numbers)) {
      this[name] = bigint
        ? BigInt(typeof value === "number" ? Math.floor(value) : value)
        : Number(value);
    }
    for (const name of ["atime", "mtime", "ctime", "birthtime"]) {
      this[name] = new Date(Math.round(numbers[`${name}Ms`]));
    }
  }
}

class Dirent extends Entry {
  /** @param {string} name @param {number} mode @param {string} parentPath */
  constructor(name, mode, parentPath) {
    super(mode);
    this.name = name;
    this.parentPath = parentPath;
    this.path = parentPath;
  }
}

module.exports = { Dirent, Stats };
