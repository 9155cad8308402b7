await tools.echo({ data: Uint8Array.of(0, 255), nan: NaN, big: 2n ** 70n + 1n, nested: [{ é: null }] })
//| how = "eval"
//| value = '{"data": {"$bytes": "AP8="}, "nan": {"$float": "nan"}, "big": 1180591620717411303425, "nested": [{"é": null}]}'
