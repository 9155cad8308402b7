"""Evaluates to the names of the distributions that a host interpreter has."""

import os
import sys

# Reading each one's metadata would take ten times as long as reading its folder's name.
sorted(
    {
        entry.partition("-")[0].lower().replace("_", "-")
        for folder in sys.path
        if folder and os.path.isdir(folder)
        for entry in os.listdir(folder)
        if entry.endswith((".dist-info", ".egg-info"))
    }
    - {"pip", "setuptools", "wheel"}
)
