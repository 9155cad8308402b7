"""Reads a docstring's descriptions of parameters, in Google's, Sphinx's or NumPy's style."""

import re

GOOGLE = re.compile(r"^(?:Args|Arguments|Parameters):\n((?:[ \t]+.*\n|\n)+)", re.MULTILINE)
GOOGLE_ENTRY = re.compile(r"^([ \t]+)(\w+)(?: \(.*?\))?:(.*\n(?:\1[ \t]+.*\n)*)", re.MULTILINE)
NUMPY = re.compile(r"^Parameters\n-+\n((?:(?!.*\n-+\n).*\n)+)", re.MULTILINE)
NUMPY_ENTRY = re.compile(r"^(\w+)(?: ?:.*)?\n((?:[ \t]+.*\n)+)", re.MULTILINE)
SPHINX_ENTRY = re.compile(r"^:param (?:[^:\n]* )?(\w+):(.*\n(?:[ \t]+.*\n)*)", re.MULTILINE)


def split(docstring: str) -> tuple[str, dict[str, str]]:
    """The docstring without its parameters, and the description of each."""
    text = docstring + "\n"
    entries = SPHINX_ENTRY.findall(text)
    for section in GOOGLE.findall(text):
        entries += [entry[1:] for entry in GOOGLE_ENTRY.findall(section)]
    for section in NUMPY.findall(text):
        entries += NUMPY_ENTRY.findall(section)
    for pattern in (SPHINX_ENTRY, GOOGLE, NUMPY):
        text = pattern.sub("", text)
    return text.strip(), {name: " ".join(words.split()) for name, words in entries}
