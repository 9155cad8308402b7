// Searching is linear, so this ends well within the time limit.
const text = "ab,12.\n".repeat(60_000);
console.log(text.split("\n").length, text.split(",", 2), text.split(/\n/).length, text.replaceAll(".", "$&$&").length);
console.log(text.match(/\d+/g).length, text.indexOf("12", 400_000), text.includes("ab", text.length - 6));
//| stdout = '''
//| 60001 [ 'ab', '12.\nab' ] 60001 480000
//| 60000 400004 false
//| '''
