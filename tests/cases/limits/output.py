print("é" * 10**6)
print("FAIL")
#| limits = { output_chars = 100 }
#| truncated = true
#| stdout_has = ["ééé\n[... 999906 characters cut", "100 characters", "Limits::output", "ééé\nFAIL\n"]
