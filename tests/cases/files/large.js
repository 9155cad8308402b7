const fs = require("fs");
const data = Buffer.alloc(3_000_001, "0123456");
fs.writeFileSync("large", data);
fs.copyFileSync("large", "copy");
const back = Buffer.alloc(data.length + 5);
console.log(fs.readFileSync("copy").equals(data), fs.readSync(fs.openSync("large", "r"), back), back.subarray(0, -5).equals(data));
//| stdout = "true 3000001 true\n"
