const fs = require("fs");
fs.writeFileSync("f", "kept");
for (const attempt of [
  () => fs.writeFileSync("/ro/hello.txt", ""),
  () => fs.rmSync("/ro/hello.txt"),
  () => fs.renameSync("/w/f", "/other/inner/f"),
  () => fs.readFileSync("/w/missing"),
  () => fs.mkdirSync("/w/f"),
  () => fs.readdirSync("/w/f"),
]) {
  try {
    attempt();
  } catch (error) {
    console.log(error.message);
  }
}
//| stdout = """
//| EROFS: read-only file system, open '/ro/hello.txt'
//| EROFS: read-only file system, unlink '/ro/hello.txt'
//| EXDEV: cross-device link not permitted, rename '/w/f' -> '/other/inner/f'
//| ENOENT: no such file or directory, open '/w/missing'
//| EEXIST: file already exists, mkdir '/w/f'
//| ENOTDIR: not a directory, scandir '/w/f'
//| """
//| files = { "/w/f" = "kept" }
