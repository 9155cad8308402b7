from pathlib import Path

for n in range(20):
    Path(f"/w/{n}").write_text("")
#| needs = ["bridge"]
#| limits = { files_created = 10 }
#| exit = 1
#| stderr_has = ["OSError", "Limits::files_created"]
#| files = { "/w/9" = "" }
#| absent = ["/w/10"]
