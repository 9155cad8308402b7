new Set([1, { a: () => {} }])
//| how = "session"
//| value = '"Set(2) { 1, { a: [Function: a] } }"'
//| stdout = ""
