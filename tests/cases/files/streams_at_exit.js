const last = require("fs").createWriteStream("exited");
process.on("exit", () => last.write("b"));
last.write("a");
process.exit(3);
//| needs = ["bridge"]
//| exit = 3
//| files = { "/w/exited" = "ab" }

require("fs").createWriteStream("thrown").write("kept");
throw new Error("no");
//| how = "session"
//| exit = 1
//| stderr_has = ["Error: no"]
//| files = { "/w/thrown" = "kept" }
