import os

os.umask(0o077)
open("/w/f", "w").close()
os.mkdir("/w/d")
print(oct(os.umask(0o027)))
os.close(os.open("/w/g", os.O_CREAT | os.O_WRONLY, 0o777))
print([oct(os.stat(f"/w/{name}").st_mode & 0o777) for name in "fdg"])
#| stdout = "0o77\n['0o600', '0o700', '0o750']\n"
