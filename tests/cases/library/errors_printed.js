// Errors print with their class, properties and cause. The frames are cut out, since Node adds its own.
const { inspect } = require("util");
const show = (value) => console.log(inspect(value).replace(/\n\s+(at .*?|\.\.\. \d+ lines matching.*?)(?=( \{|,)?$)/gm, ""));
class ValidationError extends Error {}
class HttpError extends Error {
  constructor(status) {
    super(`status ${status}`);
    this.name = "HttpError";
    this.status = status;
    Error.captureStackTrace(this, HttpError);
  }
}
class Oops extends TypeError {}
show(new Error("plain"));
show(new RangeError());
show(new ValidationError("bad"));
show(new HttpError(404));
show(new Oops("odd"));
show(new Error("outer", { cause: new TypeError("inner") }));
show(new AggregateError([new Error("a")], "many"));
show({ nested: new Error("in an object") });
show(Object.assign(new Error("no stack"), { stack: "" }));
try {
  require("fs").readFileSync("/no/such/file");
} catch (error) {
  show(error);
}
console.log(String(new HttpError(500)), new Error("x").stack.split("\n")[0], Object.keys(new Error("x")));
function inner() {
  return new Error("here").stack;
}
console.log(/^ {4}at inner \(.*:31:\d+\)$/.test(inner().split("\n")[1]));
//| how = "file"
//| stdout = '''
//| Error: plain
//| RangeError
//| ValidationError: bad
//| HttpError: status 404 {
//|   status: 404
//| }
//| Oops [TypeError]: odd
//| Error: outer {
//|   [cause]: TypeError: inner
//| }
//| AggregateError: many {
//|   [errors]: [
//|     Error: a
//|   ]
//| }
//| {
//|   nested: Error: in an object
//| }
//| [Error: no stack]
//| Error: ENOENT: no such file or directory, open '/no/such/file' {
//|   errno: -2,
//|   code: 'ENOENT',
//|   syscall: 'open',
//|   path: '/no/such/file'
//| }
//| HttpError: status 500 Error: x []
//| false
//| '''
