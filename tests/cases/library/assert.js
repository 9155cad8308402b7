const assert = require("assert");
const cycle = () => {
  const value = {};
  value.self = value;
  return value;
};
const fails = () => {
  throw new TypeError("wrong type");
};
const checks = [
  () => {
    assert(1 > 2);
  },
  () => assert.ok(0, "own message"),
  () => assert.equal(1, "1"),
  () => assert.equal(1, 2),
  () => assert.notEqual("a", "a"),
  () => assert.strictEqual(1, "1"),
  () => assert.strictEqual(0, -0),
  () => assert.strictEqual("a long enough text", "a long enough test"),
  () => assert.strictEqual({}, {}),
  () => assert.strictEqual(undefined, 12345),
  () => assert.notStrictEqual(1, 1),
  () => assert.deepStrictEqual({ a: 1, b: [1, 2] }, { a: 1, b: [1, 3] }),
  () => assert.deepStrictEqual([1, 2, 3], [1, 2]),
  () => assert.deepStrictEqual([1], [1, 2]),
  () => assert.deepStrictEqual({ a: 1 }, { b: 1 }),
  () => assert.deepStrictEqual([], {}),
  () => assert.deepStrictEqual(new Set([{ a: 1 }, 2]), new Set([2, { a: 1 }])),
  () => assert.deepStrictEqual(new Map([[1, [2]]]), new Map([[1, [3]]])),
  () => assert.deepStrictEqual([NaN, new Date(1), /a/, Buffer.from("a"), cycle()], [NaN, new Date(1), /a/, Buffer.from("a"), cycle()]),
  () => assert.deepEqual({ a: "1" }, Object.assign(Object.create(null), { a: 1 })),
  () => assert.deepEqual([1], [2]),
  () => assert.notDeepStrictEqual({ a: 1 }, { a: 1 }),
  () => assert.strict.equal(1, true),
  () => assert.throws(fails, TypeError),
  () => assert.throws(fails, RangeError),
  () => assert.throws(fails, /right/),
  () => assert.throws(fails, { name: "TypeError", message: /wrong/ }),
  () => assert.throws(fails, { message: "other" }),
  () => assert.throws(() => {}, TypeError),
  () => assert.doesNotThrow(fails),
  () => assert.match("abc", /d/),
  () => assert.fail(),
  () => assert.ifError(new Error("bad")),
  () => assert.rejects(Promise.resolve()),
  () => assert.rejects(async () => fails(), TypeError),
];
(async () => {
  for (const check of checks) {
    try {
      await check();
      console.log("passed");
    } catch (error) {
      console.log(error.name, error.code, JSON.stringify(error.message));
    }
  }
})();
//| how = "file"
//| stdout = '''
//| AssertionError ERR_ASSERTION "The expression evaluated to a falsy value:\n\n  assert(1 > 2)\n"
//| AssertionError ERR_ASSERTION "own message"
//| passed
//| AssertionError ERR_ASSERTION "1 == 2"
//| AssertionError ERR_ASSERTION "'a' != 'a'"
//| AssertionError ERR_ASSERTION "Expected values to be strictly equal:\n\n1 !== '1'\n"
//| AssertionError ERR_ASSERTION "Expected values to be strictly equal:\n+ actual - expected\n\n+ 0\n- -0"
//| AssertionError ERR_ASSERTION "Expected values to be strictly equal:\n+ actual - expected\n\n+ 'a long enough text'\n- 'a long enough test'\n                   ^"
//| AssertionError ERR_ASSERTION "Values have same structure but are not reference-equal:\n\n{}\n"
//| AssertionError ERR_ASSERTION "Expected values to be strictly equal:\n+ actual - expected\n\n+ undefined\n- 12345"
//| AssertionError ERR_ASSERTION "Expected \"actual\" to be strictly unequal to: 1"
//| AssertionError ERR_ASSERTION "Expected values to be strictly deep-equal:\n+ actual - expected\n\n  {\n    a: 1,\n    b: [\n      1,\n+     2\n-     3\n    ]\n  }"
//| AssertionError ERR_ASSERTION "Expected values to be strictly deep-equal:\n+ actual - expected\n\n  [\n    1,\n    2,\n+   3\n  ]"
//| AssertionError ERR_ASSERTION "Expected values to be strictly deep-equal:\n+ actual - expected\n\n  [\n    1,\n-   2\n  ]"
//| AssertionError ERR_ASSERTION "Expected values to be strictly deep-equal:\n+ actual - expected\n\n  {\n+   a: 1\n-   b: 1\n  }"
//| AssertionError ERR_ASSERTION "Expected values to be strictly deep-equal:\n+ actual - expected\n\n+ []\n- {}"
//| passed
//| AssertionError ERR_ASSERTION "Expected values to be strictly deep-equal:\n+ actual - expected\n\n  Map(1) {\n    1 => [\n+     2\n-     3\n    ]\n  }"
//| passed
//| passed
//| AssertionError ERR_ASSERTION "Expected values to be loosely deep-equal:\n\n[\n  1\n]\n\nshould loosely deep-equal\n\n[\n  2\n]"
//| AssertionError ERR_ASSERTION "Expected \"actual\" not to be strictly deep-equal to:\n\n{\n  a: 1\n}\n"
//| AssertionError ERR_ASSERTION "Expected values to be strictly equal:\n\n1 !== true\n"
//| passed
//| AssertionError ERR_ASSERTION "The error is expected to be an instance of \"RangeError\". Received \"TypeError\"\n\nError message:\n\nwrong type"
//| AssertionError ERR_ASSERTION "The input did not match the regular expression /right/. Input:\n\n'TypeError: wrong type'\n"
//| passed
//| AssertionError ERR_ASSERTION "Expected values to be strictly deep-equal:\n+ actual - expected\n\n  Comparison {\n+   message: 'wrong type'\n-   message: 'other'\n  }"
//| AssertionError ERR_ASSERTION "Missing expected exception (TypeError)."
//| AssertionError ERR_ASSERTION "Got unwanted exception.\nActual message: \"wrong type\""
//| AssertionError ERR_ASSERTION "The input did not match the regular expression /d/. Input:\n\n'abc'\n"
//| AssertionError ERR_ASSERTION "Failed"
//| AssertionError ERR_ASSERTION "ifError got unwanted exception: bad"
//| AssertionError ERR_ASSERTION "Missing expected rejection."
//| passed
//| '''
