// Puts the page together from its data.
/** @import { Algorithm, Page } from "./types" */
import { animationSection } from "./animation.js";
import { html, menu, section } from "./dom.js";
import { footprintsSection } from "./footprints.js";
import { funcsSection, reportSections } from "./funcs.js";
import { graphSection } from "./graph.js";
import { Links } from "./links.js";
import { nestSection } from "./nest.js";
import { Recording } from "./recording.js";
import { sourcePane } from "./source.js";

/** @param {Links} links */
function replaySections(links) {
    const { replay } = links.algorithm;
    if (typeof replay === "string")
        return [
            section(
                "order",
                "Order",
                html("p", { class: "cut" }, `There is no animation, and there are no footprints. ${replay}`),
            ),
        ];
    const recording = new Recording(replay);
    return [animationSection(recording, links), footprintsSection(recording, links)];
}

/**
 * @param {Page} page @param {Algorithm} algorithm @param {HTMLElement} title @param {HTMLElement} index
 * @param {HTMLElement} body
 */
function showAlgorithm(page, algorithm, title, index, body) {
    const links = new Links(algorithm);
    const sections = [
        graphSection(links),
        nestSection(links),
        ...replaySections(links),
        funcsSection(links),
        ...reportSections(links),
    ];
    const main = html("main", {}, ...page.cuts.map((cut) => html("p", { class: "cut" }, cut)), ...sections);
    const isOthers = (/** @type {number} */ id) =>
        id !== algorithm.listing && page.algorithms.some(({ listing }) => listing === id);
    body.replaceChildren(
        main,
        sourcePane(
            page.files.filter(({ id }) => !isOthers(id)),
            links,
        ),
    );
    index.replaceChildren(
        ...sections.map(({ id, firstChild }) => html("a", { href: `#${id}` }, firstChild?.textContent ?? "")),
    );
    title.replaceChildren(html("code", {}, algorithm.name), algorithm.heading.slice(algorithm.name.length));
    document.title = `${algorithm.name} in ${page.files[0].path}`;
    body.onkeydown = ({ key }) => {
        if (key === "Escape") links.select([], body);
    };
    return links;
}

export function start() {
    /** @type {Page} */
    const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
    const [title, index, body] = [html("h1"), html("nav"), html("div", { class: "columns" })];
    /** @type {Links} */
    let shown;
    const redraw = () => shown.redraws.forEach((action) => action());
    const show = (/** @type {number} */ i) => {
        shown = showAlgorithm(page, page.algorithms[i], title, index, body);
        redraw();
    };
    const themes = ["light dark", "light", "dark"];
    const theme = menu("Theme", ["system", "light", "dark"], 0, (i) => {
        document.documentElement.style.colorScheme = themes[i];
        redraw();
    });
    const choice =
        page.algorithms.length > 1
            ? menu(
                  "Algorithm",
                  page.algorithms.map(({ name }) => name),
                  0,
                  show,
              )
            : "";
    document.body.append(html("header", {}, title, html("div", { class: "controls" }, index, choice, theme)), body);
    show(0);
    addEventListener("resize", redraw);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}
