let x = 1;
function fail() {
  throw new Error("inside");
}
//| how = "session"

x = 2;
fail();
//| exit = 1
//| stderr_has = ["Error: inside", "throw new Error(\"inside\");"]
//| stderr_lacks = ["runpen"]

x = );
//| exit = 1
//| stderr_has = ["SyntaxError"]

const y = await Promise.reject(new Error("rejected"));
//| exit = 1

const y = 3;
x + y
//| value = "5"
