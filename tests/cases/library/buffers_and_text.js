const crypto = require("crypto");
const attempt = (work) => {
  try {
    console.log(work());
  } catch (error) {
    console.log(error.name, error.code, error.message);
  }
};
const text = Buffer.from("héllo 😀");
for (const encoding of ["utf8", "hex", "base64", "base64url", "latin1", "ascii", "utf16le"]) {
  console.log(JSON.stringify(text.subarray(0, 10).toString(encoding)), Buffer.from("6aé-_Zg==", encoding));
}
console.log(text.length, Buffer.byteLength("é"), JSON.stringify(text.slice(0, 2)), text instanceof Uint8Array, Buffer.isBuffer(text.map((x) => x)));
console.log(text.indexOf("l"), text.lastIndexOf("l"), text.indexOf("lo", 5), text.includes(32), text.indexOf("😀", -4), `${text}`, text.toString("utf8", 1, 3));
console.log(Buffer.concat([text, Buffer.of(1)], 3), Buffer.alloc(5, "ab"), Buffer.from([257, -1]), Buffer.compare(text, Buffer.from("i")), [...Buffer.from(new Uint16Array([1, 2]).buffer, 2)]);
const numbers = Buffer.alloc(16);
console.log(numbers.writeUInt16BE(258), numbers.writeInt32LE(-2, 2), numbers.writeDoubleBE(1.5, 8), numbers, numbers.readIntBE(2, 3), numbers.readBigUInt64BE(0), numbers.readFloatBE(8));
console.log(numbers.write("aé", 14), text.copy(numbers, 0, 0, 2), numbers.swap16());
attempt(() => numbers.readUInt32LE(14));
attempt(() => numbers.writeUInt8(256));
attempt(() => Buffer.from(5));
attempt(() => text.toString("nope"));
const decoder = new TextDecoder();
console.log(new TextEncoder().encode("é"), decoder.decode(text.subarray(0, 2), { stream: true }), decoder.decode(text.subarray(2)), decoder.decode(Uint8Array.of(0xef, 0xbb, 0xbf, 65, 255)));
attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(255)));
console.log(btoa("a\xff"), atob(" Yf8 ").length);
attempt(() => btoa("😀"));
attempt(() => atob("*"));
for (const name of ["md5", "sha1", "SHA256", "sha512"]) console.log(crypto.createHash(name).update("a").update(text).digest("base64"));
console.log(crypto.createHmac("sha256", "k".repeat(100)).update("data").digest("hex"), crypto.createHash("md5").digest());
attempt(() => crypto.createHash("nope"));
console.log(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(globalThis.crypto.randomUUID()), crypto.randomBytes(3).length, crypto.randomInt(5, 6));
console.log(globalThis.crypto.getRandomValues(new Uint32Array(8)).some(Boolean));
globalThis.crypto.subtle.digest("SHA-1", text).then((digest) => console.log(Buffer.from(digest).toString("hex")));
//| how = "file"
//| stdout = '''
//| "héllo �" <Buffer 36 61 c3 a9 2d 5f 5a 67 3d 3d>
//| "68c3a96c6c6f20f09f98" <Buffer 6a>
//| "aMOpbGxvIPCfmA==" <Buffer e9 af bf 66>
//| "aMOpbGxvIPCfmA" <Buffer e9 af bf 66>
//| "hÃ©llo ð" <Buffer 36 61 e9 2d 5f 5a 67 3d 3d>
//| "hC)llo p\u001f\u0018" <Buffer 36 61 e9 2d 5f 5a 67 3d 3d>
//| "써沩潬颟" <Buffer 36 00 61 00 e9 00 2d 00 5f 00 5a 00 67 00 3d 00 3d 00>
//| 11 2 {"type":"Buffer","data":[104,195]} true true
//| 3 4 -1 true 7 héllo 😀 é
//| <Buffer 68 c3 a9> <Buffer 61 62 61 62 61> <Buffer 01 ff> -1 [ 2, 0 ]
//| 2 6 16 <Buffer 01 02 fe ff ff ff 00 00 3f f8 00 00 00 00 00 00> -65537 72900919456366592n 1.9375
//| 1 2 <Buffer c3 68 ff fe ff ff 00 00 f8 3f 00 00 00 00 00 61>
//| RangeError ERR_OUT_OF_RANGE The value of "offset" is out of range. It must be >= 0 and <= 12. Received 14
//| RangeError ERR_OUT_OF_RANGE The value of "value" is out of range. It must be >= 0 and <= 255. Received 256
//| TypeError ERR_INVALID_ARG_TYPE The first argument must be of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object. Received type number (5)
//| TypeError ERR_UNKNOWN_ENCODING Unknown encoding: nope
//| Uint8Array(2) [ 195, 169 ] h éllo 😀 A�
//| TypeError ERR_ENCODING_INVALID_ENCODED_DATA The encoded data was not valid for encoding utf-8
//| Yf8= 2
//| InvalidCharacterError 5 Invalid character
//| InvalidCharacterError 5 Invalid character
//| z19PJ/60ywHoxNgvQaPb+Q==
//| LbXyAPqhnKojEGkA9wBTJxIefPY=
//| 6T0Dt2Ye6qUcQkSx2Y/Mnb3lILqey4pSuTWc+M7xmus=
//| 3urOwTNosuAqwuqhQ+Xk3cEnbjOTXFmAWktZJy4us+sPM3+gumLBGw9LMdfYO+IBu62ZiTJR7PcQQD5jj7fBbQ==
//| 09380ee4b802da2363bc96e8e0d133ba275458ea8ddbc564f986fc12b31f8cb1 <Buffer d4 1d 8c d9 8f 00 b2 04 e9 80 09 98 ec f8 42 7e>
//| Error undefined Digest method not supported
//| true 3 5
//| true
//| 628b3695e32b5f3b3789dcd4fe8100e5dba231da
//| '''
