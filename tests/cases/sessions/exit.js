const x = 1;
process.exit(4);
//| how = "session"
//| exit = 4

x
//| value = "1"
