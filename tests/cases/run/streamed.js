for (let n = 0; n < 3; n++) console.log(`${n}`.repeat(40));
//| stream = true
//| limits = { output_chars = 10 }
//| stdout_has = ["0000000000000000000000000000000000000000\n1111111111111111111111111111111111111111\n2"]
