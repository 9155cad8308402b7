// Files through callbacks, promises, handles and streams.
import fs, { createReadStream, createWriteStream } from "fs";
import { mkdtemp, open, opendir, readFile, readdir, writeFile } from "node:fs/promises";
import { once } from "events";
import readline from "readline";
import { promisify } from "util";

process.chdir(await mkdtemp("/tmp/case-"));
await Promise.all(["a", "b"].map((name) => writeFile(name, name.repeat(3))));
console.log(await readdir("."), await readFile("a", "utf8"), await promisify(fs.readFile)("b"));
await readFile("missing").catch((error) => console.log(error.code, error.message));
await readFile(null).catch((error) => console.log(error.code));
await new Promise((done) => fs.writeFile("c", "x", (...args) => done(console.log(args))));
await new Promise((done) => fs.readFile("missing", "utf8", (error, data) => done(console.log(error.code, data))));
await writeFile("pieces", ["a", Buffer.from("b")]);
const handle = await open("pieces", "r+");
console.log(await handle.write("XYZ", 1), await handle.read(Buffer.alloc(3), 0, 3, 0), (await handle.stat()).size);
await handle.close();
const names = [];
for await (const entry of await opendir(".")) names.push(entry.name);
console.log(names.sort());

const output = createWriteStream("lines");
for (let i = 0; i < 5000; i++) output.write(`líne ${i}\r\n`);
output.end("last");
await once(output, "finish");
let [count, last] = [0, ""];
for await (const line of readline.createInterface({ input: createReadStream("lines", { highWaterMark: 1001 }), crlfDelay: Infinity })) {
  count += /^líne \d+$/.test(line);
  last = line;
}
console.log(count, last, output.bytesWritten);
const chunks = [];
for await (const chunk of createReadStream("lines", { encoding: "utf8", start: 0, end: 7, highWaterMark: 2 })) chunks.push(chunk);
console.log(chunks);
await once(createReadStream("lines").pipe(createWriteStream("copy")), "close");
console.log((await readFile("copy")).equals(await readFile("lines")));
const events = [];
const input = createReadStream("a");
for (const name of ["open", "ready", "data", "end", "close"]) input.on(name, () => events.push(name));
await once(input, "close");
console.log(events, (await once(createReadStream("missing"), "error"))[0].code);
try {
  for await (const line of readline.createInterface({ input: createReadStream("missing") })) console.log(line);
} catch (error) {
  console.log(error.code);
}
for await (const line of (await open("b")).readLines()) console.log(line);
//| how = "file"
//| stdout = '''
//| [ 'a', 'b' ] aaa <Buffer 62 62 62>
//| ENOENT ENOENT: no such file or directory, open 'missing'
//| ERR_INVALID_ARG_TYPE
//| [ null ]
//| ENOENT undefined
//| [Object: null prototype] { bytesWritten: 3, buffer: 'XYZ' } [Object: null prototype] { bytesRead: 3, buffer: <Buffer 61 58 59> } 4
//| [ 'a', 'b', 'c', 'pieces' ]
//| 5000 last 58894
//| [ 'l', 'ín', 'e ', '0\r' ]
//| true
//| [ 'open', 'ready', 'data', 'end', 'close' ] ENOENT
//| ENOENT
//| bbb
//| '''
