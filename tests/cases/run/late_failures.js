Promise.reject(new Error("nobody listens"));
setTimeout(() => console.log("never"), 5);
//| exit = 1
//| stdout = ""
//| stderr_has = ["Error: nobody listens"]

Promise.reject("just text");
//| exit = 1
//| stderr_has = ["just text", "ERR_UNHANDLED_REJECTION"]

setTimeout(() => {
  throw new Error("in a timer");
});
//| exit = 1
//| stderr_has = ["Error: in a timer"]

const late = Promise.reject(new Error("handled in time"));
process.nextTick(() => late.catch((error) => console.log(error.message)));
process.on("unhandledRejection", (reason) => console.log("rejection", reason));
process.on("uncaughtException", (error) => console.log("exception", error.message));
Promise.reject(7);
setTimeout(() => console.log("goes on"));
throw new Error("at the top");
//| stdout = '''
//| exception at the top
//| handled in time
//| rejection 7
//| goes on
//| '''
