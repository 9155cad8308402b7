const user = await tools.get_user({ id: 1 });
console.log(user, await tools.ping(), await tools.delete(), await tools.class({}), await tools.add({ a: 1, b: 2 }));
//| stdout = "{ id: 1, name: 'Ada' } pong deleted classy 3\n"

tools.ping().then(console.log);
//| stdout = "pong\n"
