const fs = require("node:fs");

const SIZE = 10000;
for (let n = 0; n < SIZE; n++) fs.writeFileSync(`small${n}`, `${n}`);
let total = 0;
for (const name of fs.readdirSync(".")) {
  total += Number(fs.readFileSync(name, "utf8"));
  fs.unlinkSync(name);
}
console.log(total);
