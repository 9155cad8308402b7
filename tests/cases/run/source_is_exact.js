console.log(JSON.stringify(["a\nb", 'q"\\', `é😀${"'"}`, String.raw`\n`, "$& import"])); // ends in a comment
//| stdout = "[\"a\\nb\",\"q\\\"\\\\\",\"é😀'\",\"\\\\n\",\"$& import\"]\n"
