/** One file's hunks as lines, with the gaps between them, which the file's text can fill. */

/**
 * @typedef {object} Line
 * @property {" " | "+" | "-"} sign
 * @property {number} old its number before the change, or 0
 * @property {number} new its number after it, or 0
 * @property {string} text
 * @property {Line} [partner] the line that it replaces, or is replaced by
 * @property {boolean} [isUnended] No newline follows it.
 */
/**
 * Unchanged lines that are not shown. The last gap has no known size until the text has been read.
 * @typedef {{ sign: "gap", old: number, new: number, count: number, heading: string, isFirst: boolean, isLast: boolean }} Gap
 */
/** @typedef {Line | Gap} Piece */

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/;
const CONTEXT = 3;

/**
 * @param {string} patch
 * @returns {Piece[]}
 */
export function parse(patch) {
  /** @type {Piece[]} */
  const pieces = [];
  let [old, fresh, trailing] = [1, 1, 0];
  for (const raw of patch.split("\n")) {
    const sign = raw[0];
    const header = sign === "@" && HEADER.exec(raw);
    const last = pieces.at(-1);
    if (header) {
      // A side with no lines is numbered by the line before it.
      const [oldStart, newStart] = [1, 3].map((at) => Number(header[at]) + Number(header[at + 1] === "0"));
      const gap = { old, new: fresh, count: newStart - fresh, heading: header[5], isFirst: !last, isLast: false };
      if (gap.count > 0) pieces.push({ sign: "gap", ...gap });
      [old, fresh] = [oldStart, newStart];
    } else if (sign === " " || sign === "+" || sign === "-") {
      pieces.push({ sign, old: sign === "+" ? 0 : old++, new: sign === "-" ? 0 : fresh++, text: raw.slice(1) });
      trailing = sign === " " ? trailing + 1 : 0;
    } else if (sign === "\\" && last && last.sign !== "gap") {
      last.isUnended = true;
      trailing = 0;
    }
  }
  if (trailing >= CONTEXT) {
    pieces.push({ sign: "gap", old, new: fresh, count: Infinity, heading: "", isFirst: false, isLast: true });
  }
  return withPartners(pieces);
}

/**
 * Pairs each run of removed lines with the added lines that follow it.
 * @param {Piece[]} pieces
 */
function withPartners(pieces) {
  /** @type {Line[]} */
  let removed = [];
  let paired = 0;
  for (const piece of pieces) {
    if (piece.sign !== "+" && (piece.sign !== "-" || paired)) [removed, paired] = [[], 0];
    if (piece.sign === "-") removed.push(piece);
    if (piece.sign !== "+") continue;
    piece.partner = removed[paired++];
    if (piece.partner) piece.partner.partner = piece;
  }
  return pieces;
}

/**
 * What replaces a gap when some of its lines are shown.
 * @param {Gap} gap
 * @param {string[]} text the file's lines after the change
 * @param {number} count from the gap's start, or if it is negative from its end
 * @returns {Piece[]}
 */
export function opened(gap, text, count) {
  const size = Math.max(Math.min(gap.count, text.length - gap.new + 1), 0);
  const shown = Math.min(Math.abs(count), size);
  const skipped = count < 0 ? size - shown : 0;
  /** @type {Line[]} */
  const lines = Array.from({ length: shown }, (_, at) => ({
    sign: " ",
    old: gap.old + skipped + at,
    new: gap.new + skipped + at,
    text: text[gap.new + skipped + at - 1],
  }));
  if (shown === size) return lines;
  const rest = { ...gap, count: size - shown };
  return count < 0
    ? [rest, ...lines]
    : [...lines, { ...rest, old: gap.old + shown, new: gap.new + shown, isFirst: false }];
}
