const url = new URL("../c d?x=1&y=é#top", "HTTPS://Exämple.com:443/a/b/");
url.searchParams.append("z", "a b&c");
url.port = 8080;
console.log(url.href, url.origin, url.searchParams.get("y"), JSON.stringify({ url }), URL.canParse("nope"));
url.search = "?b=2&a=1&b=3";
url.searchParams.sort();
console.log(`${url}`, [...url.searchParams], url.searchParams.getAll("b"), `${new URLSearchParams({ q: "1+1" })}`);
try {
  new URL("nope");
} catch (error) {
  console.log(error.name, error.code, error.message);
}
const { fileURLToPath, pathToFileURL } = require("url");
console.log(pathToFileURL("/a b/#%.txt").href, fileURLToPath("file:///a%20b/%C3%A9"));
const original = { date: new Date(0), map: new Map([[1, new Set([/a/g])]]), bytes: Uint8Array.of(1), point: new (class P { x = 1; })() };
original.self = original;
const copy = structuredClone(original);
console.log(copy, copy.map !== original.map, structuredClone(new RangeError("kept")).name);
try {
  structuredClone({ f() {} });
} catch (error) {
  console.log(error.name);
}
const started = performance.now();
setTimeout(() => console.log(performance.now() - started >= 19, process.hrtime().length, typeof process.hrtime.bigint()), 20);
const os = require("os");
console.log(os.EOL === "\n", os.platform(), typeof os.tmpdir(), typeof process.memoryUsage().heapUsed, global === globalThis, typeof Deno);
process.env.NUMBER = 5;
console.log(process.env.NUMBER, process.env.UNSET, Object.prototype.toString.call(process));
//| how = "file"
//| stdout = '''
//| https://xn--exmple-cua.com:8080/a/c%20d?x=1&y=%C3%A9&z=a+b%26c#top https://xn--exmple-cua.com:8080 é {"url":"https://xn--exmple-cua.com:8080/a/c%20d?x=1&y=%C3%A9&z=a+b%26c#top"} false
//| https://xn--exmple-cua.com:8080/a/c%20d?a=1&b=2&b=3#top [ [ 'a', '1' ], [ 'b', '2' ], [ 'b', '3' ] ] [ '2', '3' ] q=1%2B1
//| TypeError ERR_INVALID_URL Invalid URL
//| file:///a%20b/%23%25.txt /a b/é
//| <ref *1> {
//|   date: 1970-01-01T00:00:00.000Z,
//|   map: Map(1) { 1 => Set(1) { /a/g } },
//|   bytes: Uint8Array(1) [ 1 ],
//|   point: { x: 1 },
//|   self: [Circular *1]
//| } true RangeError
//| DataCloneError
//| true linux string number true undefined
//| 5 undefined [object process]
//| true 2 bigint
//| '''
