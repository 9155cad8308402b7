// File operations of the host, failing as Node's do.
"use strict";

/** libuv's wording, where it is not the host's own in lower case. */
const MESSAGES = {
  EBUSY: "resource busy or locked",
  EEXIST: "file already exists",
  EIO: "i/o error",
  EISDIR: "illegal operation on a directory",
  ELOOP: "too many symbolic links encountered",
  ENAMETOOLONG: "name too long",
  ESPIPE: "invalid seek",
  EXDEV: "cross-device link not permitted",
};

/** @param {number} errno @param {string} name the system call @param {string[]} paths */
function systemError(errno, name, paths) {
  const [code, text] = native.call("errno", errno);
  const where = paths.map((path) => ` '${path}'`).join(" ->");
  const error = new Error(`${code}: ${MESSAGES[code] ?? text.toLowerCase()}, ${name}${where}`);
  const [path, dest] = paths;
  return Object.assign(
    error,
    { errno: -errno, code, syscall: name },
    paths.length > 0 && { path },
    dest && { dest },
  );
}

/**
 * @param {string} name what Node calls the operation in an error
 * @param {string[]} paths what it names there
 * @param {string} op @param {unknown[]} args
 */
function syscall(name, paths, op, ...args) {
  try {
    return native.call(op, ...args);
  } catch (failure) {
    throw typeof failure === "number" ? systemError(failure, name, paths) : failure;
  }
}

module.exports = { syscall, systemError };
