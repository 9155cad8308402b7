interface Named { name: string }
type Pair<T> = [T, T];
enum Color { Red, Green = 5, Blue }
const enum Mode { Fast = "fast" }
namespace Geometry {
  export const sides = 4;
}
abstract class Shape implements Named {
  declare kind: string;
  constructor(public readonly name: string, private size = 2) {}
  abstract area(): number;
  protected get side(): number {
    return this.size;
  }
}
class Square extends Shape {
  override area() {
    return this.side ** 2;
  }
}
function first<T>(pair: Pair<T>): T;
function first(pair: any) {
  return pair[0]!;
}
const settings = { depth: <number>1 } satisfies Record<string, number> as { depth: number };
console.log(Color.Blue, Color[0], Mode.Fast, Geometry.sides, new Square("s"), new Square("s", 3).area(), first([1, 2]), settings);
//| stdout = "6 Red fast 4 Square { name: 's', size: 2 } 9 1 { depth: 1 }\n"
