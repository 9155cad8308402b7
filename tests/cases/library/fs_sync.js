// The synchronous file functions, and their errors.
const fs = require("node:fs");
process.chdir(fs.mkdtempSync("/tmp/case-"));
const attempt = (work) => {
  try {
    console.log(work());
  } catch (error) {
    console.log(error.code, error.errno, error.syscall, error.message);
  }
};
console.log(fs.mkdirSync("a/b/c", { recursive: true }), fs.mkdirSync("a/b", { recursive: true }));
fs.writeFileSync("a/one.txt", "héllo\n");
fs.appendFileSync("a/one.txt", Buffer.from([0, 255]));
fs.writeFileSync("a/b/two.bin", "00ff", "hex");
attempt(() => [fs.readFileSync("a/one.txt"), fs.readFileSync("a/one.txt", "utf-8"), fs.readFileSync("a/b/two.bin", { encoding: "base64" })]);
attempt(() => [fs.readdirSync("a"), fs.readdirSync("a", { recursive: true }).sort()]);
attempt(() => fs.readdirSync("a", { withFileTypes: true }).map((it) => [it.name, it.isFile(), it.isDirectory()]));
attempt(() => [fs.existsSync("a"), fs.existsSync("b"), fs.existsSync(), fs.statSync("a/one.txt").size, fs.statSync("b", { throwIfNoEntry: false })]);
fs.symlinkSync("one.txt", "a/link");
attempt(() => [fs.readlinkSync("a/link"), fs.lstatSync("a/link").isSymbolicLink(), fs.realpathSync("a/link").endsWith("/a/one.txt")]);
fs.utimesSync("a/one.txt", 1000, new Date(2000500));
fs.chmodSync("a/one.txt", "600");
attempt(() => [fs.statSync("a/one.txt").mtime, fs.statSync("a/one.txt").atimeMs, fs.statSync("a/one.txt").mode.toString(8)]);
const fd = fs.openSync("data", "w+");
const buffer = Buffer.alloc(6, ".");
attempt(() => [fs.writeSync(fd, "abcdéf"), fs.writeSync(fd, Buffer.from("XYZ"), 1, 2, 0), fs.readSync(fd, buffer, 1, 4, 0), `${buffer}`]);
fs.ftruncateSync(fd, 3);
attempt(() => [fs.fstatSync(fd).size, fs.closeSync(fd)]);
fs.copyFileSync("data", "copy");
fs.copyFileSync("copy", "copy");
fs.renameSync("copy", "a/b/moved");
fs.cpSync("a/b", "tree", { recursive: true });
attempt(() => [fs.readdirSync("tree"), fs.readFileSync("tree/moved", "utf8")]);
for (const work of [
  () => fs.closeSync(fd),
  () => fs.readFileSync("missing"),
  () => fs.readFileSync("a"),
  () => fs.readFileSync("data/x"),
  () => fs.writeFileSync("no/such", ""),
  () => fs.writeFileSync("a", ""),
  () => fs.writeFileSync("data", "", { flag: "wx" }),
  () => fs.writeFileSync("data", { a: 1 }),
  () => fs.writeFileSync("data", 5),
  () => fs.readFileSync(undefined),
  () => fs.readFileSync("data", "utf-9"),
  () => fs.mkdirSync("a"),
  () => fs.mkdirSync("data", { recursive: true }),
  () => fs.mkdirSync("data/x/y", { recursive: true }),
  () => fs.rmdirSync("a"),
  () => fs.rmSync("a"),
  () => fs.rmSync("missing", { force: true }),
  () => fs.unlinkSync("missing"),
  () => fs.readdirSync("data"),
  () => fs.statSync("missing"),
  () => fs.accessSync("missing"),
  () => fs.renameSync("missing", "other"),
  () => fs.copyFileSync("missing", "other"),
  () => fs.copyFileSync("tree/moved", "data", fs.constants.COPYFILE_EXCL),
]) attempt(work);
fs.rmSync("a", { recursive: true });
attempt(() => [fs.readdirSync("."), fs.readFileSync("data", "utf8")]);
//| how = "file"
//| stdout = '''
//| a undefined
//| [ <Buffer 68 c3 a9 6c 6c 6f 0a 00 ff>, 'héllo\n\x00�', 'AP8=' ]
//| [ [ 'b', 'one.txt' ], [ 'b', 'b/c', 'b/two.bin', 'one.txt' ] ]
//| [ [ 'b', false, true ], [ 'one.txt', true, false ] ]
//| [ true, false, false, 9, undefined ]
//| [ 'one.txt', true, true ]
//| [ 1970-01-01T00:33:20.500Z, 1000000, '100600' ]
//| [ 7, 2, 4, '.YZcd.' ]
//| [ 3, undefined ]
//| [ [ 'c', 'moved', 'two.bin' ], 'YZc' ]
//| EBADF -9 close EBADF: bad file descriptor, close
//| ENOENT -2 open ENOENT: no such file or directory, open 'missing'
//| EISDIR -21 read EISDIR: illegal operation on a directory, read
//| ENOTDIR -20 open ENOTDIR: not a directory, open 'data/x'
//| ENOENT -2 open ENOENT: no such file or directory, open 'no/such'
//| EISDIR -21 open EISDIR: illegal operation on a directory, open 'a'
//| EEXIST -17 open EEXIST: file already exists, open 'data'
//| ERR_INVALID_ARG_TYPE undefined undefined The "data" argument must be of type string or an instance of Buffer, TypedArray, or DataView. Received an instance of Object
//| ERR_INVALID_ARG_TYPE undefined undefined The "data" argument must be of type string or an instance of Buffer, TypedArray, or DataView. Received type number (5)
//| ERR_INVALID_ARG_TYPE undefined undefined The "path" argument must be of type string or an instance of Buffer or URL. Received undefined
//| ERR_INVALID_ARG_VALUE undefined undefined The argument 'encoding' is invalid encoding. Received 'utf-9'
//| EEXIST -17 mkdir EEXIST: file already exists, mkdir 'a'
//| EEXIST -17 mkdir EEXIST: file already exists, mkdir 'data'
//| ENOTDIR -20 mkdir ENOTDIR: not a directory, mkdir 'data/x/y'
//| ENOTEMPTY -39 rmdir ENOTEMPTY: directory not empty, rmdir 'a'
//| ERR_FS_EISDIR 21 rm Path is a directory: rm returned EISDIR (is a directory) a
//| undefined
//| ENOENT -2 unlink ENOENT: no such file or directory, unlink 'missing'
//| ENOTDIR -20 scandir ENOTDIR: not a directory, scandir 'data'
//| ENOENT -2 stat ENOENT: no such file or directory, stat 'missing'
//| ENOENT -2 access ENOENT: no such file or directory, access 'missing'
//| ENOENT -2 rename ENOENT: no such file or directory, rename 'missing' -> 'other'
//| ENOENT -2 copyfile ENOENT: no such file or directory, copyfile 'missing' -> 'other'
//| EEXIST -17 copyfile EEXIST: file already exists, copyfile 'tree/moved' -> 'data'
//| [ [ 'data', 'tree' ], 'YZc' ]
//| '''
