const secret = 42;
require("fs").writeFileSync("/tmp/secret", "42");
//| how = "session"
//| session = "a"

[typeof secret, require("fs").existsSync("/tmp/secret")]
//| session = "b"
//| value = '["undefined", false]'

[typeof secret, require("fs").existsSync("/tmp/secret")]
//| session = "a"
//| other_workspace = true
//| value = '["undefined", false]'

secret
//| session = "a"
//| value = "42"
