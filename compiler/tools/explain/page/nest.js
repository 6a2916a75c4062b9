// The loop nest, whose lines light up with the source.
/** @import { NestItem } from "./types" */
/** @import { Links } from "./links.js" */
import { arrowGroup, html, reveal, section } from "./dom.js";

/** @param {Links} links */
export function nestSection(links) {
    /** @type {Map<NestItem, HTMLElement>} */
    const rows = new Map();

    /** @param {NestItem[]} items @returns {HTMLElement} */
    const list = (items) =>
        html(
            "ul",
            {},
            ...items.map((item) => {
                const [word, ...rest] = item.word ? [item.word, item.text] : item.text.split(" ");
                const kind =
                    item.inside.length > 0
                        ? `loop ${word}`
                        : item.func === undefined
                          ? "other"
                          : `work ${links.homeOf(item.func)}`;
                const row = html("div", { class: `row ${kind}` }, html("b", {}, word), ["", ...rest].join(" "));
                row.addEventListener("click", () => links.select([{ item }], row));
                rows.set(item, row);
                return html("li", {}, row, item.inside.length > 0 ? list(item.inside) : "");
            }),
        );

    const pane = html("div", { class: "nest pane" }, list(links.algorithm.nest));
    arrowGroup([...rows.values()]);
    links.listeners.push((lit, from) => {
        for (const [item, row] of rows) row.classList.toggle("lit", lit.items.has(item));
        if (!pane.contains(from)) reveal(pane, [...pane.querySelectorAll(".lit")]);
    });
    const { layouts } = links.algorithm;
    const others =
        layouts > 1 ? ` This is the first of ${layouts} layouts, and the text at the end has the others.` : "";
    const note =
        "The path that whole tiles take, with each loop's most iterations. Click a line, or the source." + others;
    return section("loops", "Loops", html("p", { class: "note" }, note), pane);
}
