import os

open("/disk/old", "w").close()
os.utime("/disk/old", (-1, -1))
os.stat("/disk/old").st_mtime
