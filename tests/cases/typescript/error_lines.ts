interface Unused {
  a: string;
}

export function check(value: number): void {

  if (value > 1) throw new Error("too big");
}
//| save = "/w/check.ts"

import { check } from "./check.ts";
enum Size { Small, Medium, Large }
type Later = {
  b: number;
};
check(Size.Large);
//| how = "file"
//| exit = 1
//| stderr_has = ["check.ts:7\n  if (value > 1) throw new Error(\"too big\");", "main.ts:6:"]
//| stderr_lacks = ["runpen"]

type Fine = number;

const x: = 1;
//| exit = 1
//| stderr_has = ["main.ts:3\nconst x: = 1;", "SyntaxError"]
