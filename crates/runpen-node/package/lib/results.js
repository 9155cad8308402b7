// The native module's reports, as the objects that callers get.
"use strict";

const { untag } = require("./values.js");

/**
 * @param {any} report
 * @returns {import("../index.js").Result}
 */
function resultOf({ transcript, value, ...report }) {
  const { stdout, stdout_bytes: exact } = transcript;
  const result = {
    ok: report.ok,
    outcome: transcript.outcome,
    exitCode: transcript.exit_code,
    value: untag(value),
    valueIsPrinted: report.valueIsPrinted,
    error: report.error ?? undefined,
    stdout,
    stderr: transcript.stderr,
    truncated: transcript.truncated,
    images: report.images.map(imageOf),
    text: report.text,
    sessionReset: report.sessionReset,
    engine: transcript.engine ?? undefined,
    durationMs: transcript.duration_ms,
  };
  /** @type {Buffer | undefined} */
  let bytes;
  // Not enumerable, so that a result that is logged or sent on has its output once.
  const get = () => (bytes ??= exact ? Buffer.from(exact.$bytes, "base64") : Buffer.from(stdout));
  return /** @type {any} */ (Object.defineProperty(result, "stdoutBytes", { get }));
}

/**
 * @param {any} reply
 * @returns {import("../index.js").Reply}
 */
function replyOf({ text, isError, images }) {
  return { text, isError, images: images.map(imageOf) };
}

/**
 * @param {any} image
 * @returns {import("../index.js").Image}
 */
function imageOf({ path, mimeType, base64 }) {
  return { path: path ?? undefined, mimeType, data: Buffer.from(base64, "base64") };
}

module.exports = { replyOf, resultOf };
