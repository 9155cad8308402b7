[None, True, -(2**31) - 1, 2**70 + 1, 1.5, -0.0, float("nan"), float("-inf"), "é\0", b"\0\xff"]
#| how = "eval"
#| stdout = ""
#| value = '[null, true, -2147483649, 1180591620717411303425, 1.5, -0.0, {"$float": "nan"}, {"$float": "-inf"}, "é\u0000", {"$bytes": "AP8="}]'

{"pair": (1, 2), "tag": {"$int": "1"}}
#| value = '{"pair": [1, 2], "tag": {"$map": {"$int": "1"}}}'
