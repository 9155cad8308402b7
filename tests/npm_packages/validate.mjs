import { z } from "zod";

const User = z.object({
  name: z.string().min(2),
  email: z.email(),
  site: z.url().optional(),
  born: z.coerce.date(),
  roles: z.array(z.enum(["admin", "guest"])).default([]),
});
console.log(User.parse({ name: "Ada", email: "ada@example.com", site: "https://example.com/a", born: "1815-12-10" }));
const { error } = await User.safeParseAsync({ name: "A", email: "no", born: 0, roles: ["root"] });
console.log(error.issues, z.prettifyError(error));
console.log(JSON.stringify(z.toJSONSchema(User.omit({ born: true }))));
