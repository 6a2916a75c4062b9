// What the text form says of each func, and its other sections.
/** @import { Entry } from "./types" */
/** @import { Links } from "./links.js" */
import { arrowGroup, html, section } from "./dom.js";

/** @param {Entry} entry @param {Links} links */
export function entryCard({ funcs, heading, rows }, links) {
    const colon = heading.indexOf(": ");
    const title = html("h3", {}, html("code", {}, heading.slice(0, colon)), heading.slice(colon));
    const facts = rows.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
    return html(
        "div",
        { class: `card ${funcs.length > 0 ? links.homeOf(funcs[0]) : "root"}` },
        title,
        html("dl", {}, ...facts),
    );
}

/** @param {Links} links */
export function funcsSection(links) {
    const { entries } = links.algorithm;
    const cards = entries.map((entry) => {
        const card = entryCard(entry, links);
        card.addEventListener("click", () =>
            links.select(
                entry.funcs.map((func) => ({ func })),
                card,
            ),
        );
        return card;
    });
    arrowGroup(cards);
    links.listeners.push((lit) => {
        cards.forEach((card, i) =>
            card.classList.toggle(
                "lit",
                entries[i].funcs.some((func) => lit.funcs.has(func)),
            ),
        );
    });
    return section("funcs", "Funcs", html("div", { class: "cards" }, ...cards));
}

/** @param {Links} links */
export function reportSections({ algorithm }) {
    const reports = algorithm.reports.map((report) => {
        const [title, ...lines] = report.trimEnd().split("\n");
        const [word] = title.split(" ");
        const body = html(
            "pre",
            { tabindex: 0, class: word === "Simulated" ? "" : "wraps" },
            lines.map((line) => line.slice(2)).join("\n"),
        );
        if (word !== "Simulated") return section(word.toLowerCase(), title, body);
        return section("simulated", word, html("p", { class: "note" }, title), body);
    });
    const summary = html("summary", {}, "What hlsc explain prints without -html");
    return [
        ...reports,
        section("text", "As text", html("details", {}, summary, html("pre", { tabindex: 0 }, algorithm.text))),
    ];
}
