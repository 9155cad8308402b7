text=x
for _ in {1..29}; do text=$text$text; done
