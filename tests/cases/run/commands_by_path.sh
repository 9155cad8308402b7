/usr/bin/env echo a
/bin/sh -c 'echo b'
#| stdout = "a\nb\n"
