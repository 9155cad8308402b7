globalThis.kept = 1;
var declared = 2;
//| how = "eval"

[typeof kept, typeof declared]
//| value = '["undefined", "undefined"]'
