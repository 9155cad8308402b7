// What a new worker runs while it waits for a job. It must leave nothing behind.
const twice = (/** @type {number} */ n) => n + n;
console.log(twice(1));
