import tools

tools.echo(data=bytes([0, 255]), nan=float("nan"), big=2**70 + 1, nested=[{"é": None}])
#| how = "eval"
#| value = '{"data": {"$bytes": "AP8="}, "nan": {"$float": "nan"}, "big": 1180591620717411303425, "nested": [{"é": null}]}'
