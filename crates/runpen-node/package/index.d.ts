/// <reference types="node" />
/// <reference lib="esnext.disposable" />

/**
 * What guests may see, and the engines that run them. A guest is the untrusted code. Making a
 * workspace boots nothing, so make one for each request or tenant.
 *
 * @example
 * await using workspace = new Workspace({ mounts: { "/data": "./data" } });
 * const { value } = await workspace.eval("x * 2", { inputs: { x: 21 } });
 */
export class Workspace implements AsyncDisposable {
  /** @throws if an option is wrong, or a folder cannot be mounted. */
  constructor(options?: WorkspaceOptions);

  /** Runs a program, as `python3 -c` would. What the guest does wrong is in the result. */
  run(code: Program, options?: RunOptions): Promise<Result>;
  /** Runs code for the value of its last expression. Nothing is kept but writes to mounts. */
  eval(code: string, options?: EvalOptions): Promise<Result>;
  /** Like `run`, but yields the output as it comes, then the result. Leaving stops the guest. */
  stream(code: Program, options?: RunOptions): AsyncGenerator<StreamEvent, void>;

  /** The session of this name, or a new one. It starts on first use. */
  session(name?: string, options?: Pick<Settings, "language">): Session;
  /** The names of the sessions that are open. */
  sessions(): Promise<string[]>;

  /** Reads a file by its guest path. A failure has a `code` such as `ENOENT`. */
  readFile(
    path: string,
    options: Encoding | (ReadOptions & { encoding: Encoding }),
  ): Promise<string>;
  readFile(path: string, options?: ReadOptions): Promise<Buffer>;
  /** Makes or replaces a file on a mount, and the folders above it. For `/tmp`, use a session. */
  writeFile(path: string, content: string | Uint8Array): Promise<void>;
  /** Removes a file. */
  removeFile(path: string): Promise<void>;
  /** The names in a folder, sorted. */
  listDir(path: string): Promise<string[]>;

  /** The changes that the overlays hold. */
  changes(): Promise<Change[]>;
  /** The same as a patch that `git apply` takes. */
  diff(): Promise<string>;
  /**
   * Applies the overlays' changes to the folders below, all or nothing. If the host changed the
   * same lines, it rejects with the code `ERR_RUNPEN_CONFLICT` and the guest's `paths`.
   */
  commit(): Promise<void>;
  /** Forgets the overlays' changes. */
  discard(): Promise<void>;

  /** The tools as a guest sees them, for a prompt: a `.pyi` file, a `.d.ts` file or commands. */
  toolStubs(language?: Language): Promise<string>;
  /** A few lines for a model's system prompt. */
  instructions(): Promise<string>;
  /** The tools to offer a model: `run_code`, and `search_tools` and `show_changes` if needed. */
  toolDefinitions(): Promise<ToolDefinition[]>;
  /** The same, for `tools` in that API. */
  toolDefinitions<F extends keyof ToolFormats>(format: F): Promise<ToolFormats[F][]>;
  /**
   * Does a model's call of one of `toolDefinitions`. Its mistakes are in the reply.
   *
   * @param args an object, or the JSON text of one
   */
  callTool(name: string, args: unknown, options?: ControlOptions): Promise<Reply>;

  /** Stops the calls, the sessions and the tool servers. Changes that were not committed are lost. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** Keeps `/tmp` for all languages, and variables for each, between calls. Its calls queue. */
export class Session implements AsyncDisposable {
  private constructor();

  /** Its name in its workspace. The names that a model gives `run_code` are separate. */
  readonly name: string;

  /** Runs code for the value of its last expression. */
  eval(code: string, options?: EvalOptions): Promise<Result>;
  /** Like `eval`, but yields the output as it comes, then the result. Leaving stops the guest. */
  stream(code: string, options?: EvalOptions): AsyncGenerator<StreamEvent, void>;

  /** Reads a file of the session's `/tmp`, or of a mount. */
  readFile(
    path: string,
    options: Encoding | (ReadOptions & { encoding: Encoding }),
  ): Promise<string>;
  readFile(path: string, options?: ReadOptions): Promise<Buffer>;
  /** Makes or replaces a file, and the folders above it. */
  writeFile(path: string, content: string | Uint8Array): Promise<void>;
  /** Removes a file. */
  removeFile(path: string): Promise<void>;
  /** The names in a folder, sorted. */
  listDir(path: string): Promise<string[]>;

  /** Stops its call, and frees its variables and files. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** Returns `definition`. It lets TypeScript infer the arguments' type from a Standard Schema. */
export function tool<Args = any>(definition: Tool<Args>): Tool<Args>;

/** Source text, or the file at a guest path, whose extension gives its language. */
export type Program = string | { file: string };
/** `py`, `js`, `ts`, `node` and `sh` are understood too. */
export type Language = "python" | "javascript" | "typescript" | "bash" | "shell" | (string & {});
/** Bytes, or text such as `"256MiB"`. */
export type Size = number | string;
export type Encoding = "utf8" | "utf-8";

/** What a workspace sets for every call, and a call can change for itself. */
export interface Settings {
  /** Default: Python. */
  language?: Language;
  /** The guest's variables. None of the host's is passed. */
  env?: Record<string, string | undefined>;
  /** A guest path. Default: the first mount, else `/tmp`. */
  cwd?: string;
  /** Wall time, not counting time in a queue. Default: 30,000. */
  timeoutMs?: number;
  /** Default: 256 MiB, or 2 GiB on `subprocess`. */
  memory?: Size;
  /** The other limits. */
  limits?: Limits;
}

export interface Limits {
  /** The output that a result keeps. Beyond it, the middle is cut. Default: 16 MiB. */
  output?: Size;
  /** Files in `/tmp`, in memory and in overlays. Default: 256 MiB. */
  heldBytes?: Size;
  /** Net growth of `rw` folders. Default: 4 GiB. */
  diskGrowth?: Size;
  /** Default: 16 MiB. */
  sourceBytes?: Size;
  /** One input, value or tool result. Default: 64 MiB. */
  valueBytes?: Size;
  /** Default: 200. */
  valueDepth?: number;
  /** Default: 100,000. */
  filesCreated?: number;
  /** Default: 1,024. */
  openFiles?: number;
  /** Default: 100,000. */
  toolCalls?: number;
  /** Tool calls that run at once. Default: 64. */
  toolCallsInFlight?: number;
}

export interface WorkspaceOptions extends Settings {
  /** What guests see, by guest path. A bare path of the host is read-only. */
  mounts?: Record<string, string | URL | Mount>;
  /** The functions that guests may call, by name. */
  tools?: Record<string, Tool | Tool["execute"]>;
  /** MCP servers, whose tools guests call as `tools.SERVER.TOOL`. They start at once. */
  toolServers?: Record<string, ToolServer>;
  /** Decides which commands, files and tool calls guests may use. */
  policy?: Policy;
  /** Engines to put before the default ones, such as `subprocess`. */
  engines?: string[];
  /** Modules that the Python of `subprocess` imports once, before its first run. */
  preload?: string[];
  /** Lets guests on `subprocess` do all that this process can. */
  unconfined?: boolean;
}

/** A folder of the host, or files in memory by their relative paths. */
export type Mount = ({ path: string | URL } | { files: Record<string, string | Uint8Array> }) & {
  /** An overlay holds writes in memory until `commit`. Default: `ro`. */
  mode?: "ro" | "rw" | "overlay";
};

/** An entry of the usual `mcpServers` file. */
export type ToolServer = (
  | { command: string; args?: string[]; env?: Record<string, string>; cwd?: string }
  | { url: string; headers?: Record<string, string> }
) & { type?: string; disabled?: boolean; includeTools?: string[]; excludeTools?: string[] };

export interface ControlOptions {
  /** Stops the guest. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Your own data, for tools and policy. Guests never see it. */
  data?: unknown;
  /** Gets the output as it comes, uncut. The guest waits for a promise, and stops at an error. */
  onOutput?: (output: Output) => unknown;
}

export interface CallOptions extends Settings, ControlOptions {
  /** One of the workspace's engines. Default: its first for the language. */
  engine?: string;
  /** Standard input. */
  stdin?: string | Uint8Array;
}

export interface RunOptions extends CallOptions {
  /** The program's arguments. */
  args?: string[];
}

export interface EvalOptions extends CallOptions {
  /** Values to bind as variables. */
  inputs?: Record<string, unknown>;
}

export interface ReadOptions {
  /** A larger file fails with `EFBIG`, since a guest chose its size. Default: 256 MiB. */
  maxBytes?: number;
}

export type Outcome =
  "exited" | "timed_out" | "out_of_memory" | "cancelled" | "crashed" | "denied" | "no_runtime";

/** How a call ended. */
export interface Result {
  /** Whether the code ran to its end, with exit code 0. */
  ok: boolean;
  /** Why it ended. An exception is `exited`, with code 1. */
  outcome: Outcome;
  exitCode: number;
  /** The last expression, or `undefined` if there is none. An integer beyond 2^53 is a BigInt. */
  value: unknown;
  /** Whether `value` is the printed form of something that cannot cross. */
  valueIsPrinted: boolean;
  /** Why an evaluation failed, such as `ZeroDivisionError: division by zero`. */
  error: string | undefined;
  /** With invalid UTF-8 replaced. */
  stdout: string;
  /** The exact output. */
  readonly stdoutBytes: Buffer;
  /** With runpen's own notices. */
  stderr: string;
  /** Whether the output was cut. */
  truncated: boolean;
  /** The figures that it showed, and the PNG and JPEG files that it wrote. */
  images: Image[];
  /** The whole result, cut to a size that suits a model. */
  text: string;
  /** Whether the session lost its variables, during this call or since the last. */
  sessionReset: boolean;
  /** The engine that ran it. */
  engine: string | undefined;
  /** Wall time, not counting time in a queue. */
  durationMs: number;
}

export interface Image {
  /** Its guest path, unless it was in the value. */
  path: string | undefined;
  mimeType: string;
  data: Buffer;
}

/** A piece of output. A character that spans two pieces is in the `text` of the second. */
export interface Output {
  type: "stdout" | "stderr";
  text: string;
  bytes: Buffer;
}

export type StreamEvent = Output | { type: "result"; result: Result };

export interface Change {
  /** A guest path. */
  path: string;
  kind: "added" | "modified" | "deleted";
  /** `commit` leaves out an `unfinished` change, and refuses one whose write failed. */
  flaw?: "unfinished" | "write_failed";
}

/** A function that guests may call. What it throws reaches the guest as `ToolError`. */
export interface Tool<Args = any> {
  description?: string;
  /** Arguments that do not fit are refused. Default: any object. */
  inputSchema?: StandardSchema<Args> | JsonSchema;
  /** For the stub only. */
  outputSchema?: StandardSchema | JsonSchema;
  execute(args: Args, context: ToolContext): unknown;
}

/** The call that a tool or a hook serves. */
export interface ToolContext {
  /** The call's `data` option. */
  data: unknown;
  /** The name of the call's session. */
  session: string | undefined;
  /** Until the call times out. `undefined` before it has started. */
  timeLeftMs: number | undefined;
  /** Aborted when the call ends, for any reason. */
  readonly signal: AbortSignal;
}

export type JsonSchema = { [keyword: string]: any; "~standard"?: never };

/** The part of https://standardschema.dev that is used. With `jsonSchema`, stubs have types. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validated<Output> | Promise<Validated<Output>>;
    readonly jsonSchema?: Record<"input" | "output", (options: any) => object>;
  };
}

export type Validated<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

/** A hook that throws, takes 10 s or returns anything else denies. */
export interface Policy {
  /** Chooses a command's engine by name. Nothing leaves the choice to the workspace. */
  route?(request: RouteRequest): Awaitable<string | null | void>;
  /** Asked before each call, and each `python3` or `node` in a shell line. Denial exits 126. */
  preCommand?(request: CommandRequest): Awaitable<Verdict>;
  /** Asked before a tool call, and a file operation that names a path. Denial is `EACCES`. */
  preOp?(request: OperationRequest): Awaitable<Verdict>;
  /** Asked before a changed shell variable is passed on or kept. */
  preSession?(request: VariableRequest): Awaitable<Verdict>;
}

export type Awaitable<T> = T | Promise<T>;
/** Nothing allows. */
export type Verdict = { deny: string } | null | void;

export interface RouteRequest extends ToolContext {
  /** `python3`, `node` or `bash`. */
  command: string;
  argv: string[];
  language: "python" | "javascript" | "shell";
  code: string | null;
  /** The caller's choice. */
  engine: string | null;
}

export interface CommandRequest extends ToolContext {
  /** `python3`, `node` or `bash`. */
  command: string;
  argv: string[];
  cwd: string;
}

export interface OperationRequest extends ToolContext {
  /** Such as `open`, `stat` or `unlink`; `call` for a tool. */
  op: string;
  /** Whether it can change a file. */
  write: boolean;
  /** A guest path, with `..` and links resolved. */
  path?: string;
  tool?: string;
  /** A tool's arguments. */
  args?: Record<string, unknown>;
}

export interface VariableRequest extends ToolContext {
  key: string;
  /** `null` unsets it. */
  value: string | null;
}

export type ObjectSchema = { type: "object"; [keyword: string]: any };

export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: ObjectSchema;
}

export interface ToolFormats {
  /** Anthropic's Messages API. */
  anthropic: { name: string; description: string; input_schema: ObjectSchema };
  /** OpenAI's Chat Completions API. */
  openai: {
    type: "function";
    function: { name: string; description: string; parameters: ObjectSchema };
  };
  /** OpenAI's Responses API. */
  "openai-responses": {
    type: "function";
    name: string;
    description: string;
    parameters: ObjectSchema;
    strict: false;
  };
}

/** What to show the model. */
export interface Reply {
  text: string;
  isError: boolean;
  images: Image[];
}
