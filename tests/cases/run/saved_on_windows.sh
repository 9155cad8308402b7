#| how = "file"
#| source = "\uFEFFif true; then\r\n  echo a\r\nfi\r\n"
#| stdout = "a\n"

#| source = "#!/bin/sh\recho b\r"
#| stdout = "b\n"
