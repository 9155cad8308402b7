console.log("ran");
//| lacks = ["switches"]
//| switches = ["--trace-warnings"]
//| stdout = "ran\n"
//| stderr_has = ["cannot honour --trace-warnings"]
