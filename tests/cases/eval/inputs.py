[big - 1 == 2**70, data[1], ratio != ratio, record["k"], text, type(whole) is float]
#| how = "eval"
#| inputs = { big = "1180591620717411303425", data = '{"$bytes": "AP8="}', ratio = '{"$float": "nan"}', record = '{"k": [null]}', text = '"\"); 1/0 #"', whole = "1.0" }
#| value = '[true, 255, true, [null], "\"); 1/0 #", true]'
