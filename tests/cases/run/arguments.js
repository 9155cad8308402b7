console.log(process.argv.slice(1), __filename, __dirname, require.main === module, process.cwd());
//| how = "file"
//| args = ["a b", "", "é"]
//| stdout = "[ '/w/main.js', 'a b', '', 'é' ] /w/main.js /w true /w\n"
