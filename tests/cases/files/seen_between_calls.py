from pathlib import Path

Path("/w/late").exists()
#| how = "session"
#| value = "false"

here
#| save = "/w/late"

Path("/w/late").read_text()
#| value = '"here\n"'
