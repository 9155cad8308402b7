const path = require("path");
const json = (value) => console.log(JSON.stringify(value));
for (const p of ["", ".", "..", "/", "//", "a", "a/", "/a", "//a", "a//b//", "/a/b.tar.gz", ".rc", "a.", "../../x", "/../x/./y/..", "a/..", "./a/.b.c/"]) {
  json([p, path.normalize(p), path.dirname(p), path.basename(p), path.extname(p), Object.values(path.parse(p)), path.resolve("/r/s", p)]);
}
json([path.join(), path.join("a", "", "../..", "b/"), path.join("/a", "/b"), path.basename("a.js", ".js"), path.basename("x/.js", ".js")]);
json([path.relative("/a/b/c", "/a/d"), path.relative("/a", "/a"), path.relative("/", "/a"), path.relative("/ab", "/a")]);
json([path.format({ dir: "d", name: "n", ext: "e" }), path.format({ root: "/", base: "b" }), path.isAbsolute("a"), path.posix.sep]);
try {
  path.join("a", 1);
} catch (error) {
  console.log(error.code, error.message);
}
//| how = "file"
//| stdout = '''
//| ["",".",".","","",["","","","",""],"/r/s"]
//| [".",".",".",".","",["","",".","","."],"/r/s"]
//| ["..","..",".","..","",["","","..","",".."],"/r"]
//| ["/","/","/","","",["/","/","","",""],"/"]
//| ["//","/","/","","",["/","/","","",""],"/"]
//| ["a","a",".","a","",["","","a","","a"],"/r/s/a"]
//| ["a/","a/",".","a","",["","","a","","a"],"/r/s/a"]
//| ["/a","/a","/","a","",["/","/","a","","a"],"/a"]
//| ["//a","/a","//","a","",["/","/","a","","a"],"/a"]
//| ["a//b//","a/b/","a/","b","",["","a/","b","","b"],"/r/s/a/b"]
//| ["/a/b.tar.gz","/a/b.tar.gz","/a","b.tar.gz",".gz",["/","/a","b.tar.gz",".gz","b.tar"],"/a/b.tar.gz"]
//| [".rc",".rc",".",".rc","",["","",".rc","",".rc"],"/r/s/.rc"]
//| ["a.","a.",".","a.",".",["","","a.",".","a"],"/r/s/a."]
//| ["../../x","../../x","../..","x","",["","../..","x","","x"],"/x"]
//| ["/../x/./y/..","/x","/../x/./y","..","",["/","/../x/./y","..","",".."],"/x"]
//| ["a/..",".","a","..","",["","a","..","",".."],"/r/s"]
//| ["./a/.b.c/","a/.b.c/","./a",".b.c",".c",["","./a",".b.c",".c",".b"],"/r/s/a/.b.c"]
//| [".","../b/","/a/b","a",".js"]
//| ["../../d","","a","../a"]
//| ["d/n.e","/b",false,"/"]
//| ERR_INVALID_ARG_TYPE The "path" argument must be of type string. Received type number (1)
//| '''
