const fs = require("fs");
fs.createWriteStream("stream").write("never ended");
fs.writeFile("unawaited", "written", () => {});
const fd = fs.openSync("moved", "w");
fs.renameSync("moved", "there");
fs.writeSync(fd, "follows the file");
//| files = { "/w/stream" = "never ended", "/w/unawaited" = "written", "/w/there" = "follows the file" }

const mixed = require("fs").createWriteStream("mixed");
for (const chunk of ["a", Buffer.from("b"), "c"]) mixed.write(chunk);
mixed.write("64", "hex");
mixed.end("e");
//| files = { "/w/mixed" = "abcde" }
