/** All that an engine gives the driver. */
declare const native: {
  /** Does a host operation on plain data. It throws an errno, a message or a record. */
  call(op: string, ...args: unknown[]): any;
  /** Compiles the body of a function. Lines count from the first of the body. */
  compile(body: string, file: string, parameters: string[]): (...args: any[]) => any;
  /** `[]` while pending, then `[fulfilled, value]`. Undefined for anything but a promise. */
  promiseState(value: unknown): [boolean?, unknown?] | undefined;
};

/** The part of V8's `CallSite` that stack traces are made from. */
interface CallSite {
  getFileName(): string | null | undefined;
  getFunctionName(): string | null | undefined;
  getLineNumber(): number;
  getColumnNumber(): number;
  getTypeName?(): string | null;
  isConstructor?(): boolean;
  isAsync?(): boolean;
}

/** A job, as `Job::into_value` makes it, with the limits on a value. */
interface Job {
  job: "run" | "eval" | "finish";
  kind?: "code" | "script" | "file";
  source: string;
  path?: string | null;
  name?: string | null;
  args?: string[];
  inputs?: Record<string, unknown>;
  session?: boolean;
  mode?: "value" | "notebook" | "console";
  typescript: boolean;
  env: Record<string, string> | null;
  limits: { bytes: number; depth: number };
}

/** A reply, as `Reply::from_value` reads it, or `["too_large"]` or `["too_deep"]`. */
type Reply = [string, unknown?];

/** Source as the `transform` operation returns it. */
interface Lowered {
  code: string;
  module: boolean;
  waits: boolean;
  requests: { specifier: string; names: string[]; star: boolean }[];
  /** For each token, its line and column in `code` and then in the source, as 32-bit numbers. */
  map: Uint8Array | null;
  /** How many lines of ours come first. */
  offset: number;
}

type Callback = (...args: any[]) => any;
type Options = Record<string, any>;
type PathLike = string | Uint8Array | { href: string; protocol: string };

interface ErrorConstructor {
  captureStackTrace(target: object, above?: Function): void;
  prepareStackTrace?: (error: unknown, sites: CallSite[]) => unknown;
  stackTraceLimit: number;
}

interface Error {
  code?: string | number;
}

/** The exports of `main.js`, in an engine's own scripts. */
declare const main: typeof import("./main");
declare const console: Record<string, Callback>;
/** Whether a function is on the call stack, in engine-boa's `repairs.js`. */
declare function isRunning(callee: Function): boolean;
