text=x
for _ in $(seq 29); do text=$text$text; done
