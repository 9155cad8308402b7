[big - 1n === 2n ** 70n, typeof edge, data instanceof Uint8Array, data[1], Number.isNaN(ratio), record.k, Object.keys(record), text, Map]
//| how = "eval"
//| inputs = { big = "1180591620717411303425", edge = "9007199254740993", data = '{"$bytes": "AP8="}', ratio = '{"$float": "nan"}', record = '{"k": [null], "__proto__": {}}', text = '"\"); throw 1 //"', Map = "1" }
//| value = '[true, "bigint", true, 255, true, [null], ["k", "__proto__"], "\"); throw 1 //", 1]'
