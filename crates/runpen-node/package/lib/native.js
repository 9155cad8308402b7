// Loads the native module, whose source is in the crate `runpen-node`.
"use strict";

/**
 * @typedef {(kind: string, id: number, json: string, bytes?: Buffer | null) => void} Listener
 *
 * @typedef {object} Channel
 * @property {(workspace: number, settings: string) => object} open
 * @property {(handle: object, id: number, operation: string, json: string, bytes?: Uint8Array) => void} start
 * @property {(id: number) => void} cancel
 * @property {(id: number, isError: boolean, text: string) => void} answer
 *
 * @typedef {object} Native
 * @property {new (listener: Listener) => Channel} Channel
 * @property {(args: string[]) => number} main
 */

const file = require("node:path").join(__dirname, "..", "runpen.node");

/** @returns {Native} */
function load() {
  try {
    return require(file);
  } catch (cause) {
    const needs = "it needs Linux with glibc, on the processor that the package was built for";
    const here = `${process.platform} ${process.arch}`;
    throw new Error(`runpen cannot load ${file} on ${here}: ${needs}`, { cause });
  }
}

module.exports = load();
