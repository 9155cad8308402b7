/** Node's own modules, whose types are not installed. */
declare module "node:*";
