import gzip


class Holder:
    pass


holder = Holder()
holder.cycle = holder
holder.text = gzip.open("/w/f.gz", "wt")
holder.text.write("through every layer")
#| exit = 0

import gzip

print(gzip.open("/w/f.gz", "rt").read())
#| stdout = "through every layer\n"
