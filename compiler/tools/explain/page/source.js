// The source, coloured, with each definition and directive as something to click and to light.
/** @import { Place, SourceFile } from "./types" */
/** @import { Links, Subject } from "./links.js" */
import { arrowGroup, button, html, reveal } from "./dom.js";
import { entryCard } from "./funcs.js";

/** @typedef {{place: Place, subjects: Subject[], pieces: HTMLElement[]}} Mark */

const keywords =
    "algorithm|approx|as|const|else|extern|fn|for|func|if|import|like|let|over|require|return|schedule|where";
const tokens = new RegExp(
    [
        /(?<comment>\/\/.*)/,
        /(?<literal>"(?:[^"\\]|\\.)*"|\b\d(?:\w|\.(?!\.))*|\b(?:true|false)\b)/,
        new RegExp(`(?<keyword>\\b(?:${keywords})\\b|(?<!\\.)\\bin\\b)`),
        /(?<type>\b(?:bool|[iu](?:8|16|32|64)|f(?:16|32|64)|bf16)\b)/,
        /(?<method>(?<=[^.]\.)[a-z_]+(?=\())/,
        /\w+/,
    ]
        .map((pattern) => pattern.source)
        .join("|"),
    "gu",
);

/** The class of each code point of a line. @param {string} line */
function tokenClasses(line) {
    const classes = Array.from({ length: line.length }, () => "");
    for (const { 0: text, index, groups = {} } of line.matchAll(tokens))
        classes.fill(Object.keys(groups).find((name) => groups[name]) ?? "", index, index + text.length);
    return classes.filter((_, i) => !/[\udc00-\udfff]/.test(line[i]));
}

/** By place, narrowest first, so that a click means the innermost. @param {Links} links */
function marksOf(links) {
    /** @type {Map<string, Mark>} */
    const marks = new Map();
    /** @param {Place[]} places @param {Subject} subject */
    const add = (places, subject) => {
        for (const place of places) {
            if (!marks.has(String(place))) marks.set(String(place), { place, subjects: [], pieces: [] });
            marks.get(String(place))?.subjects.push(subject);
        }
    };
    for (const { id, definitions } of links.algorithm.funcs)
        definitions.forEach((places, definition) => add(places, { func: id, definition }));
    for (const directive of links.algorithm.directives) add(directive.places, { directive });
    const size = (/** @type {Mark} */ { place }) => (place[3] - place[1]) * 1e6 + place[4] - place[2];
    return new Map([...marks].sort(([, a], [, b]) => size(a) - size(b)));
}

/** @param {string} line @param {number} number @param {Mark[]} marks those that touch it @param {Links} links */
function sourceLine(line, number, marks, links) {
    const [characters, classes] = [Array.from(line), tokenClasses(line)];
    const indent = line.length - line.trimStart().length;
    const spans = marks.map(({ place: [, first, from, last, to] }) => [
        first < number ? indent : from - 1,
        last > number ? characters.length : to - 1,
    ]);
    const ends = new Set(spans.flat());
    const code = html("code");
    code.style.setProperty("--indent", `${indent + 2}ch`);
    for (let from = 0, to = 1; to <= characters.length; ++to) {
        if (classes[to] === classes[from] && !ends.has(to)) continue;
        const piece = code.appendChild(html("span", { class: classes[from] }, characters.slice(from, to).join("")));
        const around = marks.filter((_, i) => spans[i][0] <= from && from < spans[i][1]);
        for (const mark of around) mark.pieces.push(piece);
        if (around.length > 0) {
            piece.classList.add("linked");
            piece.addEventListener("click", () => links.select(around[0].subjects, piece));
        }
        from = to;
    }
    return html("div", { class: "line", "data-line": number }, code);
}

/** @param {SourceFile} file @param {Mark[]} marks @param {Links} links */
function sourceListing(file, marks, links) {
    const own = marks.filter(({ place }) => place[0] === file.id);
    const listing = html("div", { class: "file" }, html("h3", {}, file.path));
    file.text
        .replace(/^\ufeff/, "")
        .trimEnd()
        .split(/\r?\n/)
        .forEach((line, i) => {
            const touching = own.filter(({ place }) => place[1] <= i + 1 && i + 1 <= place[3]);
            listing.append(sourceLine(line, i + 1, touching, links));
        });
    return listing;
}

/** @param {Mark} mark */
const textOf = (mark) => mark.pieces.map((piece) => piece.textContent).join("");

/** @param {SourceFile[]} files @param {Links} links */
export function sourcePane(files, links) {
    const marks = marksOf(links);
    const all = [...marks.values()];
    const listings = html("div", { class: "listings" }, ...files.map((file) => sourceListing(file, all, links)));
    const inOrder = all
        .filter(({ pieces }) => pieces.length > 0)
        .sort(({ place: a }, { place: b }) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
    for (const mark of inOrder) mark.pieces[0].setAttribute("aria-label", textOf(mark));
    arrowGroup([...new Set(inOrder.map(({ pieces }) => pieces[0]))]);

    const chosen = html("div", { class: "chosen", "aria-live": "polite" });
    const fold = button(
        "Hide the source",
        () => (fold.textContent = pane.classList.toggle("folded") ? "Show the source" : "Hide the source"),
        { class: "fold" },
    );
    const pane = html("aside", { id: "source", "aria-label": "Source" }, fold, listings, chosen);

    /** @param {Place[]} places */
    const marksAt = (places) =>
        [...new Set(places.flatMap((place) => marks.get(String(place)) ?? []))].filter(
            ({ pieces }) => pieces.length > 0,
        );
    links.listeners.push((lit, from) => {
        const definitions = marksAt(lit.definitions);
        const directives = marksAt(lit.directives.flatMap(({ places }) => places));
        for (const piece of listings.querySelectorAll(".lit")) piece.classList.remove("lit", "directive");
        for (const piece of definitions.flatMap(({ pieces }) => pieces)) piece.classList.add("lit");
        for (const piece of directives.flatMap(({ pieces }) => pieces)) piece.classList.add("lit", "directive");

        // A func's directives may be a screen away from its definition.
        const jumps = directives.slice(0, 12).map((mark) => button(textOf(mark), () => reveal(listings, mark.pieces)));
        const entries = new Set([...lit.funcs].flatMap((func) => links.entriesOf(func)));
        chosen.replaceChildren(...[...entries].slice(0, 4).map((entry) => entryCard(entry, links)));
        if (jumps.length > 0) chosen.prepend(html("p", { class: "jumps" }, ...jumps));
        reveal(
            listings,
            listings.contains(from) ? [from] : [...definitions, ...directives].map(({ pieces }) => pieces[0]),
        );
    });
    return pane;
}
