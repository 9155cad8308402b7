require("fs").writeFileSync("/tmp/note", "x");
//| stdout = ""

console.log(require("fs").existsSync("/tmp/note"), require("fs").statSync("/tmp").isDirectory());
//| stdout = "false true\n"
