eval("1 +")
#| how = "eval"
#| error = "raised"
