export let count = 0;
export function increment() {
  count++;
  return this;
}
export default class {}
const hidden = "renamed";
export { hidden as "with space" };
export const { a, b: [c] } = { a: 1, b: [2] };
console.log("counter runs");
//| save = "/w/counter.mjs"

export * from "./counter.mjs";
export * as all from "./counter.mjs";
export { default as Anonymous } from "./counter.mjs";
export const slow = await new Promise((resolve) => setTimeout(resolve, 1, "awaited"));
//| save = "/w/barrel.mjs"

import { odd } from "./odd.mjs";
export function even(n) {
  return n === 0 || odd(n - 1);
}
//| save = "/w/even.mjs"

import { even } from "./even.mjs";
export const odd = (n) => n !== 0 && even(n - 1);
console.log("hoisted in a cycle", even(2));
//| save = "/w/odd.mjs"

exports.named = 1;
//| save = "/w/old.cjs"

{ "answer": 42 }
//| save = "/w/data.json"

console.log("imports come first")
import { count, increment, Anonymous, slow, all, "with space" as spaced } from "./barrel.mjs"
import { even } from "./even.mjs"
import old, { named } from "./old.cjs"
import data from "./data.json" with { type: "json" }
import * as path from "path"
import { createRequire } from "module"
import { fileURLToPath } from "url"
const before = count
increment()
console.log(before, { count }, increment(), Anonymous.name, slow, spaced, even(4), old, named, data, all)
console.log(((count) => count)("shadowed"), typeof require, this, path.sep, fileURLToPath(import.meta.url), import.meta.dirname)
const require2 = createRequire(import.meta.url)
console.log(require2("./old.cjs") === old, (await import("./counter.mjs")) === all)
await import("./nope.mjs").catch((error) => console.log(error.code, error.message))
//| how = "file"
//| stdout = '''
//| counter runs
//| hoisted in a cycle true
//| imports come first
//| 0 { count: 1 } undefined default awaited renamed true { named: 1 } 1 { answer: 42 } [Module: null prototype] {
//|   a: 1,
//|   c: 2,
//|   count: 2,
//|   default: [class default],
//|   increment: [Function: increment],
//|   'with space': 'renamed'
//| }
//| shadowed undefined undefined / /w/main.js /w
//| true true
//| ERR_MODULE_NOT_FOUND Cannot find module '/w/nope.mjs' imported from /w/main.js
//| '''

import { nope } from "./counter.mjs";
console.log(nope);
//| exit = 1
//| stderr_has = ["SyntaxError", "does not provide an export named 'nope'"]

process.nextTick(() => console.log("tick"));
Promise.resolve().then(() => console.log("promise"));
export {};
//| stdout = '''
//| promise
//| tick
//| '''

console.log(require("./counter.mjs").a);
try {
  require("./barrel.mjs");
} catch (error) {
  console.log(error.code);
}
import("./barrel.mjs").then(({ slow }) => console.log(slow));
//| stdout = '''
//| counter runs
//| 1
//| ERR_REQUIRE_ASYNC_MODULE
//| awaited
//| '''
