await tools.fail({ message: "no such user é" }).catch((error) => {
  console.log(error instanceof ToolError, error instanceof tools.ToolError, error.name, error.message);
});
await tools.echo({ f() {} }).catch((error) => console.log(error.message));
await tools.fail({ message: "uncaught" });
//| stdout = "true true ToolError no such user é\na function cannot cross to the host\n"
//| exit = 1
//| stderr_has = [":5", "ToolError: uncaught"]
//| stderr_lacks = ["runpen"]
