"""Prints where this interpreter is installed, a path on each line."""

import site
import sys

if sys.hexversion < 0x030B0000:
    sys.exit("it is older than Python 3.11")
user_site = site.USER_SITE if site.USER_SITE in sys.path else ""
print(sys.executable, sys.prefix, sys.base_prefix, site.USER_BASE, user_site, sep="\n")
