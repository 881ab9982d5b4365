// A project as the fragment of a URL, which a browser never sends to a server.

import type { Project } from "./messages.js";

/** A short link can inflate to a thousand times its size. */
const MOST_BYTES = 32 << 20;

export async function toFragment(project: Project): Promise<string> {
  const deflated = new Blob([JSON.stringify(project)])
    .stream()
    .pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(deflated).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Throws if the link is damaged. */
export async function fromFragment(fragment: string): Promise<Project> {
  const binary = atob(fragment.slice(1).replaceAll("-", "+").replaceAll("_", "/"));
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      size += chunk.length;
      if (size > MOST_BYTES) throw new RangeError("the link holds too much");
      controller.enqueue(chunk);
    },
  });
  const inflated = new Blob([Uint8Array.from(binary, (it) => it.charCodeAt(0))])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"))
    .pipeThrough(limit);
  const { source, language, passes, strip, constants } = await new Response(inflated).json();
  if (
    ![source, language, passes, ...Object.values(constants)].every((it) => typeof it === "string")
  ) {
    throw new TypeError("the link holds no project");
  }
  return { source, language, passes, strip: strip === true, constants };
}
