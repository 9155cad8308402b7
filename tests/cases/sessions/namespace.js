import path, { sep } from "path";
let [a, { b = 2 }] = [1, {}], unset
class Point { x = a; }
const caller = () => helper();
function helper() {
  return "old";
}
for (var i = 0; i < 3; i++) { var last = i; let inner = 1; }
for (var key in { k: 1 });
const URL = "shadows a global";
//| how = "session"

function helper() {
  return "new";
}
[a, b, unset, new Point().x, caller(), i, last, key, typeof inner, path.join("a", sep), URL]
//| value = '[1, 2, null, 1, "new", 3, 2, "k", "undefined", "a/", "shadows a global"]'

a += given
//| inputs = { given = "10" }
//| value = "11"
