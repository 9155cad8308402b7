from pathlib import Path

Path("/w/sub").mkdir()
Path("sub/a b é.txt").write_text(Path("/ro/hello.txt").read_text().upper())
with open("/w/sub/a b é.txt", "a") as file:
    file.write("more")
Path("/w/raw").write_bytes(b"\0\xff")
print(Path("/w/raw").read_bytes(), Path("/w/raw").stat().st_size, Path("/w/sub").is_dir())
#| stdout = "b'\\x00\\xff' 2 True\n"
#| files = { "/w/sub/a b é.txt" = "HELLO\nmore" }
