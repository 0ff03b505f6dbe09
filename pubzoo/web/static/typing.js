// A position's fields, as people type them: "£3", "Seat 1", "two sevens", "7 7 K / 9 cards".

const NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen".split(" ");
const RANKS = { T: ["10", "ten"], J: ["jack"], Q: ["queen"], K: ["king"], A: ["ace"] };
const NUMBER = `\\d{1,3}|${NUMBERS.join("|")}`;
const WORD_ENDS = "(?![\\p{L}\\p{N}])";
export const BETWEEN_LISTS = "/";

const fold = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ");
const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
const numberOf = (word) => (NUMBERS.includes(word) ? NUMBERS.indexOf(word) : Number(word));

function readNumber(text) {
  const word = fold(text).replace(/^(£|seat ?|player[ _]?|round ?)| ?(cards?|points?|pints?|pounds?)$/g, "");
  const number = word === "none" ? 0 : word ? numberOf(word) : NaN;
  return Number.isNaN(number) ? text : number; // the server says what is wrong with it
}

/** Each way to name one of `pieces`, with its name in the position. */
function spellings(pieces) {
  const ways = ({ shape, label = "", move }) => {
    const others = {
      card: RANKS[move] ?? [NUMBERS[move]],
      coin: [`${move} pound`],
      token: [move.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")],
    };
    return [move, label, ...(others[shape] ?? [])].filter(Boolean).map((way) => [fold(way), move]);
  };
  return new Map(pieces.flatMap(ways));
}

/** The names in a text. Whatever names none of `pieces` is kept as typed, for the server to refuse. */
export function readWords(text, pieces) {
  const known = spellings(pieces);
  const any = pieces.find(({ shape }) => shape === "back")?.move;
  const name =
    [...known.keys()]
      .sort((one, other) => other.length - one.length)
      .map(escaped)
      .join("|") || "(?!)";
  const forms = [
    any && [`(${NUMBER}) (?:more |other )?cards?`, (count) => [count, any]],
    ["(?:an?(?= \\p{L}{3})|an|and)", () => ["0"]], // as in "a King", though "A K" begins with an ace
    [`(${NUMBER}) ?[x×*] ?(${name})`, (count, way) => [count, known.get(way)]],
    [`(${NUMBER}) (${name})['’e]?s`, (count, way) => [count, known.get(way)]],
    [`(${name})`, (way) => ["1", known.get(way)]],
    [`(${NUMBER}) (${name})`, (count, way) => [count, known.get(way)]],
    ["([^\\s,;]+)", (word) => ["1", word]],
  ].filter(Boolean);
  const words = [];
  let rest = text.normalize("NFC").replace(/\s+/g, " ");
  while ((rest = rest.replace(/^[\s,;]+/, ""))) {
    for (const [pattern, read] of forms) {
      const found = rest.match(new RegExp(`^${pattern}${WORD_ENDS}`, "iu"));
      if (!found) continue;
      const [count, word] = read(...found.slice(1).map((part) => (known.has(fold(part)) ? fold(part) : part)));
      words.push(...Array(numberOf(fold(count))).fill(word));
      rest = rest.slice(found[0].length);
      break;
    }
  }
  return words;
}

/** Among several lists, a number alone is so many cards: "7 7 K / 5" gives the second five. "1 × 5" is the card. */
export function readLists(text, pieces) {
  const read = (part) => readWords(/^\s*\d+\s*$/.test(part) ? `${part.trim()} cards` : part, pieces);
  return text.trim() ? text.split(BETWEEN_LISTS).map(read) : [];
}

export function writeWords(words, pieces) {
  const any = pieces.find(({ shape }) => shape === "back")?.move;
  const hidden = words.filter((word) => word === any).length;
  const shown = (word) => pieces.find(({ move }) => move === word)?.label.replace(/^T$/, "10") ?? word;
  const named = words.filter((word) => word !== any).map((word) => shown(String(word)));
  const apart = pieces.some(({ shape }) => shape === "card") ? " " : ", ";
  return [named.join(apart), hidden > 0 && `${hidden} card${hidden > 1 ? "s" : ""}`].filter(Boolean).join(" and ");
}

export function writeLists(lists, pieces) {
  const write = (words) => writeWords(words, pieces).replace(/^\d+$/, "1 × $&") || "0 cards";
  const stated = lists.slice(0, lists.findLastIndex((words) => words.length) + 1);
  return stated.map(write).join(` ${BETWEEN_LISTS} `);
}

/** A field's text, as the position takes it. */
export function readValue({ kind, depth, pieces }, text) {
  if (depth === 2) return readLists(text, pieces);
  if (depth === 1) return kind === "number" ? readWords(text, []).map(readNumber) : readWords(text, pieces);
  if (kind === "number" || kind === "seat") return readNumber(text.trim());
  const words = readWords(text, pieces);
  return words.length === 1 ? words[0] : text.trim();
}

export function writeValue({ depth, pieces }, value) {
  return depth === 2 ? writeLists(value, pieces) : writeWords([value].flat(), pieces);
}
