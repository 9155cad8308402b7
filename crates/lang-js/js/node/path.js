// `path`, in its POSIX form.
"use strict";

const { expectType } = require("./errors");
const { syscall } = require("./fs/syscall");

/** The segments of a path with `.` and `..` worked out. @param {string} path */
function segments(path) {
  const kept = [];
  for (const segment of path.split("/")) {
    if (segment === "" || segment === ".") continue;
    if (segment !== "..") kept.push(segment);
    else if (kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (path[0] !== "/") kept.push(segment);
  }
  return kept;
}

/** Where the last segment starts and ends. @param {string} path */
function lastSegment(path) {
  expectType(path, "string", "path");
  let end = path.length;
  while (path[end - 1] === "/") end--;
  return { start: end === 0 ? 0 : path.lastIndexOf("/", end - 1) + 1, end };
}

/** @param {string} path */
function normalize(path) {
  const body = segments((expectType(path, "string", "path"), path)).join("/");
  const slash = path.endsWith("/") ? "/" : "";
  if (path[0] === "/") return body ? `/${body}${slash}` : "/";
  return (body || ".") + slash;
}

/** @param {string[]} paths */
function join(...paths) {
  for (const path of paths) expectType(path, "string", "path");
  return normalize(paths.filter(Boolean).join("/"));
}

/** @param {string[]} paths */
function resolve(...paths) {
  let whole = "";
  for (let i = paths.length - 1; whole[0] !== "/"; i--) {
    const path = i >= 0 ? paths[i] : syscall("uv_cwd", [], "getcwd");
    expectType(path, "string", `paths[${i}]`);
    if (path) whole = `${path}/${whole}`;
  }
  return `/${segments(whole).join("/")}`;
}

/** @param {string} from @param {string} to */
function relative(from, to) {
  expectType(from, "string", "from");
  expectType(to, "string", "to");
  const [a, b] = [segments(resolve(from)), segments(resolve(to))];
  let shared = 0;
  while (shared < a.length && a[shared] === b[shared]) shared++;
  return [...a.slice(shared).fill(".."), ...b.slice(shared)].join("/");
}

/** @param {string} path */
function dirname(path) {
  const { start } = lastSegment(path);
  if (start <= 1) return path[0] === "/" ? "/" : ".";
  return start === 2 && path[0] === "/" ? "//" : path.slice(0, start - 1);
}

/** @param {string} path @param {string} [suffix] */
function basename(path, suffix) {
  if (suffix !== undefined) expectType(suffix, "string", "suffix");
  const { start, end } = lastSegment(path);
  const name = path.slice(start, end);
  if (suffix === path) return "";
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

/** @param {string} path */
function extname(path) {
  const name = basename(path);
  const dot = name.lastIndexOf(".");
  return dot > 0 && name !== ".." ? name.slice(dot) : "";
}

/** @param {string} path */
function parse(path) {
  const [{ start }, base, ext] = [lastSegment(path), basename(path), extname(path)];
  const root = path[0] === "/" ? "/" : "";
  return {
    root,
    dir: start > 1 ? path.slice(0, start - 1) : root,
    base,
    ext,
    name: base.slice(0, base.length - ext.length),
  };
}

/** @param {Options} parts */
function format(parts) {
  expectType(parts, "object", "pathObject");
  const { root, name, ext } = parts;
  const dir = parts.dir || root;
  const base = parts.base || `${name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
  return !dir ? base : dir === root ? dir + base : `${dir}/${base}`;
}

/** @param {string} path */
function isAbsolute(path) {
  expectType(path, "string", "path");
  return path[0] === "/";
}

const posix = {
  basename,
  dirname,
  extname,
  format,
  isAbsolute,
  join,
  normalize,
  parse,
  relative,
  resolve,
  sep: "/",
  delimiter: ":",
  toNamespacedPath: (/** @type {string} */ path) => path,
};

module.exports = Object.assign(posix, { posix });
