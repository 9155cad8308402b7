console.log(process.cwd(), require("fs").readdirSync("."));
process.chdir("../w");
console.log(require("path").resolve("x"));
//| cwd = "/ro"
//| stdout = "/ro [ 'hello.txt' ]\n/w/x\n"
