#| how = "file"
#| source = "\uFEFFif true; then\r\n  echo a\r\nfi\r\n"
#| stdout = "a\n"
