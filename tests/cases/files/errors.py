import errno
import os

os.makedirs("/w/full/x")
open("/w/file", "w").close()
for attempt in [
    lambda: open("/w/missing"),
    lambda: open("/w/full"),
    lambda: open("/w/file/x"),
    lambda: open("/ro/hello.txt", "w"),
    lambda: os.unlink("/ro/hello.txt"),
    lambda: os.mkdir("/w/full"),
    lambda: os.rmdir("/w/full"),
    lambda: os.rename("/w/file", "/other/inner/file"),
    lambda: open("/w/" + "n" * 300, "w"),
]:
    try:
        attempt()
    except OSError as error:
        print(type(error).__name__, errno.errorcode[error.errno], error.errno)
#| stdout = """
#| FileNotFoundError ENOENT 2
#| IsADirectoryError EISDIR 21
#| NotADirectoryError ENOTDIR 20
#| OSError EROFS 30
#| OSError EROFS 30
#| FileExistsError EEXIST 17
#| OSError ENOTEMPTY 39
#| OSError EXDEV 18
#| OSError ENAMETOOLONG 36
#| """
#| files = { "/w/file" = "", "/ro/hello.txt" = "hello\n" }
