print("longer than ten bytes")
#| limits = { source_bytes = 10 }
#| refused = "Limits::source_bytes"

print("longer than ten bytes")
#| how = "file"
#| limits = { source_bytes = 10 }
#| refused = "10 B"
