console.log("é".repeat(1e6));
console.log("FAIL");
//| limits = { output_chars = 100 }
//| truncated = true
//| stdout_has = ["ééé\n[... 999906 characters cut", "ééé\nFAIL\n"]
