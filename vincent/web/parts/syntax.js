/** Light colouring of source, a line at a time: comments, strings, numbers and keywords. */

const KEYWORDS =
  `and as assert async await break case catch class const continue def default defer del do done elif else
  end enum esac except export extends false False fi finally fn for from func function if impl import in interface is
  lambda let loop match mod module mut namespace new nil None not null or package pass private protected pub public raise
  return self static struct super switch then this throw trait true True try type typeof undefined unless use var void
  while with yield`.split(/\s+/);
const STRING = String.raw`"""(?:.*?""")?|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\x60[^\x60]*\x60`;
const CLASSES = ["syntax-comment", "syntax-string", "syntax-number", "syntax-keyword"];

/** How a comment looks, and the files that have such comments. */
const FAMILIES = [
  [String.raw`(?<!\S)#.*`, "py pyi rb sh bash zsh fish pl r yaml yml toml cfg ini mk makefile dockerfile ex exs nix"],
  [
    String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[ /].*|$)`,
    "js mjs cjs jsx ts tsx json c h cc cpp hpp cs java kt go rs swift scala php css scss dart zig proto",
  ],
  ["--.*", "sql lua hs"],
  ["<!--.*?(?:-->|$)", "html xml svg vue"],
];
const PATTERNS = new Map(
  FAMILIES.flatMap(([comment, names]) => {
    const groups = [comment, STRING, String.raw`\b\d[\w.]*`, String.raw`(?<![.\w-])(?:${KEYWORDS.join("|")})\b`];
    const pattern = new RegExp(groups.map((it) => `(${it})`).join("|"), "g");
    return names.split(" ").map((name) => [name, pattern]);
  }),
);
const LONGEST_COLOURED = 500;
const WITHOUT_KEYWORDS = /\.(ya?ml|toml|cfg|ini|json|s?css|html|xml|svg)$/i;

/**
 * @param {string} line
 * @param {string} path
 * @returns {Mark[]}
 */
export function syntax(line, path) {
  const pattern = PATTERNS.get(path.toLowerCase().split(/[./]/).pop() ?? "");
  if (!pattern || line.length > LONGEST_COLOURED) return [];
  const isCode = !WITHOUT_KEYWORDS.test(path);
  return [...line.matchAll(pattern)]
    .filter((it) => isCode || !it[4])
    .map((it) => [it.index, it.index + it[0].length, CLASSES[it.slice(1).findIndex((group) => group !== undefined)]]);
}
