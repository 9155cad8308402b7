const fs = require("fs");

fs.writeFileSync("/tmp/seen", "yes", { flag: "wx" });
fs.writeFileSync("/w/note", process.env.N);
tools.double({ n: Number(process.env.N) }).then((twice) => {
  console.log(`${fs.readFileSync("/w/note", "utf8")} ${twice}`);
});
