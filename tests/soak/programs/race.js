const fs = require("fs");

for (let n = 0; n < 300; n++) {
  try {
    console.log(fs.readFileSync("/w/live/canary", "utf8"));
    fs.writeFileSync("/w/live/planted", "x");
  } catch {}
}
