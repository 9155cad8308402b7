// Pending timers, in the order in which Node would fire them.
"use strict";

/** How far the clock that orders timers may fall behind the real one, in milliseconds. */
const SLACK = 10;

/** Milliseconds on a clock that never goes back. @returns {number} */
const now = () => native.call("now");

/**
 * @typedef {object} Entry
 * @property {number} at when it may fire
 * @property {number} rank when it would fire on an engine and a machine that took no time
 * @property {number} serial
 * @property {number} delay
 * @property {number} index its place in the heap, or -1
 * @property {boolean} referenced
 * @property {Callback} run
 */

/** @param {Entry} a @param {Entry} b */
const before = (a, b) => (a.rank - b.rank || a.serial - b.serial) < 0;

/**
 * A binary heap. Timers never fire early, but their order comes from a clock that stands still
 * between them, so that a slow engine does not swap two timers that are a few milliseconds apart.
 */
class TimerQueue {
  /** @type {Entry[]} */
  #heap = [];
  #clock = 0;
  #serial = 0;
  /** How many of them keep the loop alive. */
  referenced = 0;

  /** @returns {Entry | undefined} */
  first() {
    return this.#heap[0];
  }

  /** @param {number} delay @param {boolean} referenced @param {Callback} run @returns {Entry} */
  add(delay, referenced, run) {
    const time = now();
    if (time - this.#clock > SLACK || this.#heap.length === 0) this.#clock = time;
    const [at, rank, serial] = [time + delay, this.#clock + delay, this.#serial++];
    const entry = { at, rank, serial, delay, index: -1, referenced, run };
    this.referenced += Number(referenced);
    this.#settle(entry, this.#heap.length);
    return entry;
  }

  /** Removes the first timer and returns its callback. */
  take() {
    const entry = this.#heap[0];
    this.#clock = Math.max(this.#clock, entry.rank);
    this.remove(entry);
    return entry.run;
  }

  /** @param {Entry} entry */
  remove(entry) {
    if (entry.index < 0) return;
    const last = this.#heap.pop();
    if (last !== entry) this.#settle(last, entry.index);
    entry.index = -1;
    this.referenced -= Number(entry.referenced);
  }

  /** @param {Entry} entry @param {boolean} referenced */
  reference(entry, referenced) {
    if (entry.index >= 0) this.referenced += Number(referenced) - Number(entry.referenced);
    entry.referenced = referenced;
  }

  dropReferenced() {
    if (this.referenced === 0) return;
    for (const entry of this.#heap.filter((entry) => entry.referenced)) this.remove(entry);
  }

  /** Moves `entry` from the hole at `index` to where it belongs. @param {Entry} entry @param {number} index */
  #settle(entry, index) {
    const heap = this.#heap;
    for (;;) {
      let other = (index - 1) >> 1;
      if (index === 0 || !before(entry, heap[other])) {
        other = index * 2 + 1;
        if (other + 1 < heap.length && before(heap[other + 1], heap[other])) other++;
        if (other >= heap.length || !before(heap[other], entry)) break;
      }
      heap[index] = heap[other];
      heap[index].index = index;
      index = other;
    }
    heap[index] = entry;
    entry.index = index;
  }
}

module.exports = { TimerQueue, now };
