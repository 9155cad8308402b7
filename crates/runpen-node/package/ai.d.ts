import type { Tool } from "ai" with { "resolution-mode": "import" };

import type { ControlOptions, Workspace } from "./index.js";

/** What a step's `toolResults` hold. The model is shown the text and the images. */
export interface ToolOutput {
  text: string;
  isError: boolean;
  /** `data` is in base64. */
  images: { mediaType: string; data: string }[];
}

/**
 * A workspace's tools, for `tools` in Vercel's AI SDK. Its `abortSignal` stops a running guest.
 *
 * @example
 * await generateText({ model, prompt, tools: await aiTools(workspace), stopWhen: stepCountIs(5) });
 */
export function aiTools(
  workspace: Workspace,
  options?: Omit<ControlOptions, "signal">,
): Promise<Record<string, Tool<any, ToolOutput>>>;
