// console.log prints each kind of value as Node does.
const log = console.log;
log(1, -0, 1e21, NaN, 2n ** 70n, "text", null, undefined, true, Symbol("s"));
log(["a", 'it\'s', `"both" '`, "\"'`", "tab\t\\\x01\x7f", "\ud800", "é😀"]);
log({}, [], [[]], [{}], { a: {} }, { "a-b": 1, $x: 2, 3: 4, [Symbol("k")]: 5, _: undefined });
log({ a: { b: { c: { d: 1 } } }, list: [[[[1]]]], map: [[new Map([[1, 2]])]], empty: [[[{}, []]]] });
log(new Map([["a", { x: 1 }], [{ k: 1 }, [1, 2]]]), new Set([1, "two"]), new Map(), new Set());
log(new Map([["a", 1]]).keys(), new Map([["a", 1]]).entries(), new Set([1]).values(), [1].values());
log(new Date(0), new Date(NaN), /a\/b/gi, [new Date(86400000)], new WeakMap(), new WeakSet());
log(function named() {}, () => {}, async function a() {}, function* g() {}, async function* ag() {}, Math.max, Map);
class Point { x = 1; y = 2; #hidden = 3; get sum() { return this.#hidden; } static origin = 0; }
class Point3 extends Point {}
log(Point, Point3, new Point3(), class {}, [[[new Point()]]], Point.prototype);
log(Object.create(null), Object.assign(Object.create(null), { a: 1 }), Object.create({ inherited: 1 }));
log({ get a() { return 1; }, set b(v) {}, get c() { return 1; }, set c(v) {}, method() {} });
log(new Number(3), new String("ab"), new Boolean(false), Object(1n), Object(Symbol("x")));
log([1, , , 4], new Array(5), Object.assign([1, 2], { extra: true }), "a1".match(/(?<digit>\d)/));
log(new Uint8Array([1, 2]), new Float64Array(2), new BigInt64Array(1), new ArrayBuffer(3), Buffer.from("hi"));
log(new DataView(new ArrayBuffer(2)), new (class Stack extends Array {})(2).fill(0), new (class Cache extends Map {})());
const rejected = Promise.reject(3);
rejected.catch(() => {});
log(Promise.resolve({ a: 1 }), new Promise(() => {}), rejected, (function* () {})());
const circular = { name: "c", list: [] };
circular.self = circular;
circular.list.push(circular, { inner: circular.list });
log(circular);
log({ [Symbol.toStringTag]: "Own" }, new (class A { get [Symbol.toStringTag]() { return "B"; } })(), Math, JSON);
log({ custom: { [Symbol.for("nodejs.util.inspect.custom")]: () => "two\nlines" } });
(function () { log(arguments); })(1, "a");
log(Object.assign(() => {}, { a: 1 }), new Proxy({ a: 1 }, {}), new Proxy([1], {}), new WeakRef({ a: 1 }));
log(JSON.parse('{"__proto__": 1}'), new URL("https://u:p@example.com:8080/a b?x=1#h"), new URLSearchParams("a=1&b=2"));
//| how = "file"
//| stdout = '''
//| 1 -0 1e+21 NaN 1180591620717411303424n text null undefined true Symbol(s)
//| [ 'a', "it's", `"both" '`, '"\'`', 'tab\t\\\x01\x7F', '\ud800', 'é😀' ]
//| {} [] [ [] ] [ {} ] { a: {} } { '3': 4, 'a-b': 1, '$x': 2, _: undefined, [Symbol(k)]: 5 }
//| {
//|   a: { b: { c: [Object] } },
//|   list: [ [ [Array] ] ],
//|   map: [ [ [Map] ] ],
//|   empty: [ [ [Array] ] ]
//| }
//| Map(2) { 'a' => { x: 1 }, { k: 1 } => [ 1, 2 ] } Set(2) { 1, 'two' } Map(0) {} Set(0) {}
//| [Map Iterator] { 'a' } [Map Entries] { [ 'a', 1 ] } [Set Iterator] { 1 } Object [Array Iterator] {}
//| 1970-01-01T00:00:00.000Z Invalid Date /a\/b/gi [ 1970-01-02T00:00:00.000Z ] WeakMap { <items unknown> } WeakSet { <items unknown> }
//| [Function: named] [Function (anonymous)] [AsyncFunction: a] [GeneratorFunction: g] [AsyncGeneratorFunction: ag] [Function: max] [Function: Map]
//| [class Point] { origin: 0 } [class Point3 extends Point] Point3 { x: 1, y: 2 } [class (anonymous)] [ [ [ [Point] ] ] ] {}
//| [Object: null prototype] {} [Object: null prototype] { a: 1 } {}
//| {
//|   a: [Getter],
//|   b: [Setter],
//|   c: [Getter/Setter],
//|   method: [Function: method]
//| }
//| [Number: 3] [String: 'ab'] [Boolean: false] [BigInt: 1n] [Symbol: Symbol(x)]
//| [ 1, <2 empty items>, 4 ] [ <5 empty items> ] [ 1, 2, extra: true ] [
//|   '1',
//|   '1',
//|   index: 1,
//|   input: 'a1',
//|   groups: [Object: null prototype] { digit: '1' }
//| ]
//| Uint8Array(2) [ 1, 2 ] Float64Array(2) [ 0, 0 ] BigInt64Array(1) [ 0n ] ArrayBuffer { [Uint8Contents]: <00 00 00>, byteLength: 3 } <Buffer 68 69>
//| DataView {
//|   byteLength: 2,
//|   byteOffset: 0,
//|   buffer: ArrayBuffer { [Uint8Contents]: <00 00>, byteLength: 2 }
//| } Stack(2) [ 0, 0 ] Cache(0) [Map] {}
//| Promise { { a: 1 } } Promise { <pending> } Promise { <rejected> 3 } Object [Generator] {}
//| <ref *1> {
//|   name: 'c',
//|   list: <ref *2> [ [Circular *1], { inner: [Circular *2] } ],
//|   self: [Circular *1]
//| }
//| { [Symbol(Symbol.toStringTag)]: 'Own' } A [B] {} Object [Math] {} Object [JSON] {}
//| {
//|   custom: two
//|   lines
//| }
//| [Arguments] { '0': 1, '1': 'a' }
//| [Function (anonymous)] { a: 1 } { a: 1 } [ 1 ] WeakRef {}
//| { ['__proto__']: 1 } URL {
//|   href: 'https://u:p@example.com:8080/a%20b?x=1#h',
//|   origin: 'https://example.com:8080',
//|   protocol: 'https:',
//|   username: 'u',
//|   password: 'p',
//|   host: 'example.com:8080',
//|   hostname: 'example.com',
//|   port: '8080',
//|   pathname: '/a%20b',
//|   search: '?x=1',
//|   searchParams: URLSearchParams { 'x' => '1' },
//|   hash: '#h'
//| } URLSearchParams { 'a' => '1', 'b' => '2' }
//| '''
