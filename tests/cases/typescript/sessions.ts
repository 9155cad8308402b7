const double = (n: number): number => n * 2;
double(input as number)
//| how = "eval"
//| inputs = { input = "21" }
//| value = "42"

import { basename } from "path";
enum Level { Low, High }
interface Item { level: Level }
//| how = "session"
//| no_value = true

const item: Item = { level: Level.High };
[item, basename("/a/b")]
//| value = '[{"level": 1}, "b"]'

interface Open {
//| incomplete = true
