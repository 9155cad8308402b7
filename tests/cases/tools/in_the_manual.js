const [ada, bob] = await Promise.all([tools.get_user({ id: 1 }), tools.get_user({ id: 2 })]);
await tools.fail({ message: `no ${bob.id}` }).catch((error) => error instanceof ToolError && error.message);
//| how = "eval"
//| value = '"no 2"'
