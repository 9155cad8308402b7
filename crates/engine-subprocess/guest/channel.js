// Blocking calls to the host, and to the process that transforms source.
"use strict";

const { Buffer } = require("node:buffer");
const { readSync, writeSync } = require("node:fs");
const process = require("node:process");
const { decode, encode } = require("./marshal");

const [CHANNEL, WAKEUP, TRANSFORMER] = [100, 101, 102];

/** @param {number} from @param {number} count */
function read(from, count) {
  const bytes = Buffer.allocUnsafe(count);
  for (let at = 0; at < count;) {
    at += uninterrupted(() => readSync(from, bytes, at, count - at, null)) || process.abort();
  }
  return bytes;
}

/** @param {() => number} attempt */
function uninterrupted(attempt) {
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      if (error.code !== "EINTR") throw error;
    }
  }
}

const receive = (from = CHANNEL) => decode(read(from, read(from, 4).readUInt32LE()));

/** @param {unknown[]} message */
function send(message, to = CHANNEL) {
  const bytes = encode(message);
  for (let at = 0; at < bytes.length;) at += uninterrupted(() => writeSync(to, bytes, at));
}

/** Throws what the other side refuses with. @param {string} op @param {unknown[]} args */
function call(op, ...args) {
  const peer = op === "transform" || op === "strip" ? TRANSFORMER : CHANNEL;
  send([op, ...args], peer);
  const [status, value] = receive(peer);
  if (status !== "ok") throw value;
  return value;
}

module.exports = { WAKEUP, call, receive, send };
