process.on("exit", (code) => console.log("exit", code));
setTimeout(() => console.log("never"));
try {
  process.exit(3);
} catch {
  console.log("caught");
} finally {
  console.log("finally");
}
//| exit = 3
//| stdout = "exit 3\n"

process.exitCode = 4;
setTimeout(() => console.log("still runs"));
//| exit = 4
//| stdout = "still runs\n"

(async () => {
  await null;
  for (;;) {
    try {
      process.exit(258);
    } catch {}
  }
})();
//| exit = 2
//| stdout = ""

await new Promise(() => {});
//| how = "file"
//| exit = 13
//| stdout = ""
