const short = "a, b;;c 😀 d,";
const patterns = [/[,;]/, /\s*([,;])\s*/, /(?:)/u, /;*/, /\b/, /(?=b)/y, /(x)?C/gi, /$/];
for (const pattern of patterns) {
  const pieces = (short + "q".repeat(300) + short).split(pattern);
  console.log(pieces.length, JSON.stringify(pieces.slice(0, 2).map((it) => it?.slice(0, 5))));
}
console.log(short.repeat(100).split(/,/, 2), `${"x".repeat(2e6)}\ny`.split(/\r?\n/).length);
//| stdout = """
//| 9 ["a"," b"]
//| 17 ["a",","]
//| 324 ["a",","]
//| 322 ["a",","]
//| 16 ["a",", "]
//| 3 ["a, ","b;;c "]
//| 5 ["a, b;",null]
//| 1 ["a, b;"]
//| [ 'a', ' b;;c 😀 d' ] 2
//| """
