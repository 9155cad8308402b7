const fs = require("node:fs");
const readline = require("node:readline");

const SIZE = 100;
const block = `${"x".repeat(99)}\n`.repeat(10000);
fs.writeFileSync("in.txt", "");
for (let n = 0; n < SIZE; n++) fs.appendFileSync("in.txt", block);
const copy = fs.createWriteStream("out.txt");
let count = 0;
readline
  .createInterface({ input: fs.createReadStream("in.txt") })
  .on("line", (line) => {
    copy.write(`${line}\n`);
    count++;
  })
  .on("close", () => copy.end(() => console.log(count)));
