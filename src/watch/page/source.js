// Colours a source file. This is only a guide to the eye, so it knows no more of Python than it must.
/* exported colouredLines, splitAtColumns */
"use strict";

const KEYWORDS =
  "and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|" +
  "lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield|None|True|False";
const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/.source,
    /(?<string>(?<quote>"{3}|'{3})(?:\\[^]|(?!\k<quote>)[^\\])*\k<quote>?|"(?:\\[^]|[^"\\\n])*"?|'(?:\\[^]|[^'\\\n])*'?)/.source,
    /(?<digits>\b\d[\w.]*)/.source,
    `(?<keyword>\\b(?:${KEYWORDS})\\b)`,
  ].join("|"),
  "g",
);
const MAX_COLOURED = 500000;

// For each line, its runs of text, each with a class.
function colouredLines(text) {
  const lines = [[]];
  const add = (piece, kind) =>
    piece.split("\n").forEach((part, i) => {
      if (i > 0) lines.push([]);
      if (part) lines.at(-1).push({ text: part, kind });
    });
  let end = 0;
  for (const match of text.length > MAX_COLOURED ? [] : text.matchAll(TOKEN)) {
    add(text.slice(end, match.index), "");
    add(match[0], ["comment", "string", "digits", "keyword"].find((kind) => match.groups[kind]));
    end = match.index + match[0].length;
  }
  add(text.slice(end), "");
  return lines;
}

// The runs before, within and after an instruction's columns, which count bytes of UTF-8.
function splitAtColumns(runs, { line, end_line, column, end_column }) {
  const parts = [[], [], []];
  if (column === null || end_line !== line || end_column <= column) return [runs, [], []];
  let start = 0;
  for (const { text, kind } of runs) {
    const bytes = new TextEncoder().encode(text);
    const cuts = [0, Math.max(column - start, 0), Math.max(end_column - start, 0), bytes.length];
    parts.forEach((part, i) => part.push({ kind, text: new TextDecoder().decode(bytes.slice(cuts[i], cuts[i + 1])) }));
    start += bytes.length;
  }
  return parts;
}
