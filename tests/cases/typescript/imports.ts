export enum Level { Low, High }
export interface User { name: string }
export class Store<T> {
  constructor(readonly items: T[] = []) {}
}
//| save = "/w/store.ts"

import { Level, Store, User } from "./store.ts";
import type { Stats } from "fs";
import * as path from "path";
const store = new Store<User>([{ name: await Promise.resolve("Ada") }]);
console.log(Level.High, store, path.sep);
//| how = "file"
//| stdout = "1 Store { items: [ { name: 'Ada' } ] } /\n"

import { Level } from "./store";
import { Store } from "./store.js";
if (require.main === module) console.log(Level[0], Store.name);
//| stdout = "Low Store\n"
