console.log("ready");
for (;;);
//| when_ready = "cancel"
//| outcome = "cancelled"
//| stdout = "ready\n"
