text = "a\nb\\n'q'\"d\" é€😀 \t{x} %s $y `z`"
print(len(text), [ord(c) for c in text if ord(c) > 127])
print(r"\n\\")
#| stdout = "30 [233, 8364, 128512]\n\\n\\\\\n"
