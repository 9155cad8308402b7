console.log(1 + 1);
//| stdout = "2\n"

console.error("to stderr");
//| stdout = ""
//| stderr = "to stderr\n"

//| source = ""
//| stdout = ""
