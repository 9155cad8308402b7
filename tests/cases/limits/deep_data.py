import json

deep = []
for _ in range(200_000):
    deep = [deep]
for attempt in (lambda: repr(deep), lambda: json.dumps(deep), lambda: json.loads("[" * 200_000)):
    try:
        attempt()
    except RecursionError:
        print("too deep")
#| stdout = "too deep\ntoo deep\ntoo deep\n"
