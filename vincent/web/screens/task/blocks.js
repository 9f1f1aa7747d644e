/** Gathers a transcript's records into what a person reads: messages, tool calls with their results, and lines. */

import { Colouring } from "../../parts/ansi.js";

/**
 * @typedef {object} Block
 * @property {string} key
 * @property {"prompt" | "person" | "message" | "thinking" | "tool" | "command" | "line" | "warn" | "bad" | "raw" | "plan" | "notice"} kind
 * @property {string} text
 * @property {string} [name] a tool's, or a command's phase
 * @property {Mark[]} [marks] a line's colours
 * @property {Api.Edit[]} [edits]
 * @property {Api.PlanItem[]} [items]
 * @property {{ text: string, isError: boolean }} [result]
 */

const LONGEST_LINE = 64 * 1024; // Past this, the pieces of a line stay apart.

/**
 * `firsts` has, for the offset at which each chunk starts, the block that shows its first record.
 * @param {import("./transcript.js").Chunk[]} chunks
 * @param {string} prefix of each key
 */
export function blocksOf(chunks, prefix) {
  const reader = new Reader();
  /** @type {Map<number, Block>} */
  const firsts = new Map();
  for (const { start, records } of chunks) {
    records.forEach((record, at) => {
      const block = reader.take(record, `${prefix} ${start} ${at}`);
      if (block && !firsts.has(start)) firsts.set(start, block);
    });
  }
  const colouring = new Colouring();
  for (const block of reader.blocks) {
    if (block.kind === "line") Object.assign(block, colouring.line(block.text));
  }
  return { blocks: reader.blocks, firsts };
}

class Reader {
  /** @type {Block[]} */
  blocks = [];
  /** @type {Map<string, Block>} Calls that wait for their results. */
  #calls = new Map();
  /** @type {Map<string, Block>} By its stream, each text that goes on in a later record. */
  #unfinished = new Map();

  /**
   * Gives the block that shows the record, if any does.
   * @param {Api.TranscriptRecord} it
   * @param {string} key
   * @returns {Block | undefined}
   */
  take(it, key) {
    /** @type {(kind: Block["kind"], text: string, more?: Partial<Block>) => Block} */
    const add = (kind, text, more) => this.blocks[this.blocks.push({ key, kind, text, ...more }) - 1];
    switch (it.type) {
      case "vincent.output":
        return this.#goOn(it.stream, it, () => add("line", ""));
      case "agent.output":
      case "agent.thinking":
        if (this.#unfinished.get(it.type) !== this.blocks.at(-1)) this.#unfinished.delete(it.type);
        return this.#goOn(it.type, it, () => add(it.type === "agent.output" ? "message" : "thinking", ""));
      case "agent.tool_use": {
        const [{ name, summary = "", call_id = "" }] = it.tools;
        const call = add("tool", it.text ?? summary, { name, edits: it.edits });
        this.#calls.set(call_id, call);
        return call;
      }
      case "agent.tool_result": {
        const [{ name = "Result", summary = "", call_id = "", is_error = false }] = it.results;
        const call = this.#calls.get(call_id) ?? add("tool", "", { name });
        this.#calls.delete(call_id);
        return Object.assign(call, {
          result: { text: it.text ?? summary, isError: is_error },
          edits: it.edits ?? call.edits,
        });
      }
      case "agent.plan":
        return add("plan", it.items.map(({ title }) => title).join("\n"), { items: it.items });
      case "vincent.command_started":
        return add("command", it.command.trim(), { name: it.phase });
      default: {
        const [kind, text] = plain(it) ?? [];
        return kind && text ? add(kind, text) : undefined;
      }
    }
  }

  /**
   * @param {string} stream
   * @param {{ text: string, partial?: boolean }} piece
   * @param {() => Block} begin
   */
  #goOn(stream, { text, partial }, begin) {
    const block = this.#unfinished.get(stream) ?? begin();
    block.text += text;
    if (partial && block.text.length < LONGEST_LINE) this.#unfinished.set(stream, block);
    else this.#unfinished.delete(stream);
    return block;
  }
}

/**
 * @param {Api.TranscriptRecord} it
 * @returns {[Block["kind"], string | undefined] | undefined}
 */
function plain(it) {
  switch (it.type) {
    case "vincent.step_started":
      return ["prompt", it.prompt];
    case "vincent.steer":
      return ["person", it.text];
    case "vincent.input_request":
      return ["warn", it.summary];
    case "vincent.input_response": {
      const answer =
        Object.values(it.answers ?? {})
          .flat()
          .join("; ") || (it.allow ? "Allowed" : "Denied");
      return it.source === "user"
        ? ["person", [answer, it.message].filter(Boolean).join(": ")]
        : ["warn", "It was told that nobody is there."];
    }
    case "vincent.input_timeout":
      return ["warn", `Nobody answered within ${it.timeout}.`];
    case "vincent.transcript_limit":
      return ["warn", "The transcript has reached its limit."];
    case "vincent.warning":
      return ["warn", it.warning];
    case "agent.notice":
      return ["notice", it.text];
    case "agent.error":
      return ["warn", it.message];
    case "vincent.error":
      return ["bad", it.error];
    case "agent.raw":
      return ["raw", it.line];
    case "vincent.debug":
      return ["raw", it.argv.join(" ")];
    default:
      return undefined;
  }
}
