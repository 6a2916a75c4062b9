// The pipeline as a graph, with each func coloured by where it is kept.
/** @import { Func } from "./types" */
/** @import { Links, Lit } from "./links.js" */
import { arrowGroup, checkbox, counted, html, legend, reveal, section, svg } from "./dom.js";
import { layOut } from "./graph_layout.js";
import { homes } from "./links.js";

const nodeHeight = 40;
const graphMargin = 12;
/** A graph that is no wider than this runs from left to right. */
const widestRow = 860;
/** With more funcs than this, the inlined ones are hidden at first. */
const mostFuncsAtFirst = 16;

/** @param {Func} func @param {Links} links */
function captionOf({ id, role }, links) {
    if (role !== "func") return role;
    const [memory, loop] = [links.entriesOf(id)[0]?.memory, links.storedAt(id)];
    return !memory ? "inlined" : loop ? `${memory}, per ${loop}` : `${memory}, whole`;
}

/** @param {string} text */
const abridged = (text) => (text.length > 34 ? `${text.slice(0, 15)}…${text.slice(-18)}` : text);

/**
 * For each shown func, the earlier ones that it reads, directly or through hidden ones.
 * @param {Func[]} shown @param {Links} links
 */
function sourcesOf(shown, links) {
    const numbers = new Map(shown.map(({ id }, number) => [id, number]));
    /** @type {Map<number, number[]>} */
    const reached = new Map();
    for (const { id, callees } of links.algorithm.funcs)
        reached.set(id, [...new Set(callees.flatMap((callee) => numbers.get(callee) ?? reached.get(callee) ?? []))]);
    return shown.map(({ id }, number) => (reached.get(id) ?? []).filter((source) => source < number));
}

/** @param {Func[]} shown @param {Links} links */
function drawGraph(shown, links) {
    const labels = shown.map((func) => [abridged(func.name), abridged(captionOf(func, links))]);
    const widths = labels.map(
        ([name, caption]) => Math.ceil(Math.max(name.length * 7.9, caption.length * 6.2, 44)) + 20,
    );
    const heights = shown.map(() => nodeHeight);
    const sources = sourcesOf(shown, links);

    /** @param {boolean} isRow */
    const arranged = (isRow) => {
        const layout = layOut(sources, isRow ? heights : widths, 14);
        const gap = isRow ? 40 : 26;
        /** @type {number[]} */
        const depths = [];
        layout.nodes.forEach(
            ({ layer }, i) => (depths[layer] = Math.max(depths[layer] ?? 0, isRow ? widths[i] : nodeHeight)),
        );
        let end = 0;
        const middles = Array.from(depths, (depth = 0) => (end += depth + gap) - gap - depth / 2);
        return { ...layout, isRow, depths, middles, length: end - gap };
    };
    const row = arranged(true);
    const { nodes, edges, breadth, isRow, depths, middles, length } = row.length <= widestRow ? row : arranged(false);
    /** @param {number} along @param {number} across */
    const xy = (along, across) =>
        (isRow ? [along, across] : [across, along]).map((value) => Math.round(value) + graphMargin);
    const halfOf = (/** @type {number} */ node) => (isRow ? widths[node] : nodeHeight) / 2;

    const paths = edges.map(({ from, to, stops }) => {
        let path = `M${xy(middles[stops[0].layer] + halfOf(from), stops[0].across)}`;
        stops.slice(1).forEach((next, i) => {
            const start = middles[stops[i].layer] + depths[stops[i].layer] / 2;
            const end = middles[next.layer] - depths[next.layer] / 2 - (i === stops.length - 2 ? 6 : 0);
            const middle = (start + end) / 2;
            const [here, there] = [stops[i].across, next.across];
            path += `L${xy(start, here)}C${xy(middle, here)} ${xy(middle, there)} ${xy(end, there)}`;
        });
        const tip = middles[nodes[to].layer] - halfOf(to);
        const { across } = nodes[to];
        const head = `M${xy(tip, across)}L${xy(tip - 6, across - 4)}L${xy(tip - 6, across + 4)}Z`;
        return svg(
            "g",
            { class: "edge" },
            svg("path", { d: `${path}L${xy(tip - 5, across)}` }),
            svg("path", { class: "head", d: head }),
        );
    });
    const boxes = shown.map((func, i) => {
        const box = svg(
            "g",
            {
                class: `node ${links.homeOf(func.id)}`,
                transform: `translate(${xy(middles[nodes[i].layer], nodes[i].across)})`,
            },
            svg("title", {}, `${func.name}(${func.dimensions.join(", ")}): ${captionOf(func, links)}`),
            svg("rect", {
                x: -widths[i] / 2,
                y: -nodeHeight / 2,
                width: widths[i],
                height: nodeHeight,
                rx: func.role === "func" ? 5 : 18,
            }),
            svg("text", { class: "name", y: -2 }, labels[i][0]),
            svg("text", { class: "caption", y: 13 }, labels[i][1]),
        );
        box.addEventListener("click", () => links.select([{ func: func.id }], box));
        return box;
    });
    arrowGroup(boxes);

    const [width, height] = xy(length + graphMargin, breadth + graphMargin);
    const picture = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, ...paths, ...boxes);
    // It may shrink a little to fit, and scrolls after that.
    picture.style.minWidth = `${Math.round(width * 0.7)}px`;
    const light = (/** @type {Lit} */ { funcs }) => {
        boxes.forEach((box, i) => box.classList.toggle("lit", funcs.has(shown[i].id)));
        edges.forEach(({ from, to }, i) =>
            paths[i].classList.toggle("lit", funcs.has(shown[from].id) || funcs.has(shown[to].id)),
        );
        boxes[0].before(...paths.filter((path) => path.classList.contains("lit")));
    };
    return { picture, light };
}

/** @param {Links} links */
export function graphSection(links) {
    const { funcs } = links.algorithm;
    if (funcs.length === 0) return section("pipeline", "Pipeline", "There was no room for it.");
    const stored = funcs.filter(({ id }) => links.homeOf(id) !== "inlined");
    const pane = html("div", { class: "graph pane" });
    /** @type {Lit | undefined} */
    let lit;
    /** @type {ReturnType<drawGraph>} */
    let graph;
    const draw = (/** @type {boolean} */ showsInlined) => {
        graph = drawGraph(showsInlined || stored.length === 0 ? funcs : stored, links);
        pane.replaceChildren(graph.picture);
        if (lit) graph.light(lit);
    };
    const isSmall = funcs.length <= mostFuncsAtFirst;
    draw(isSmall);
    links.listeners.push((now, from) => {
        graph.light((lit = now));
        if (!pane.contains(from)) reveal(pane, [...pane.querySelectorAll(".node.lit")]);
    });

    const used = new Set(funcs.map(({ id }) => /** @type {string} */ (links.homeOf(id))));
    const controls = html(
        "div",
        { class: "controls" },
        legend(Object.entries(homes).filter(([home]) => used.has(home))),
    );
    if (stored.length < funcs.length)
        controls.append(checkbox(`Show ${counted(funcs.length - stored.length, "inlined func")}`, isSmall, draw));
    if (!isSmall) controls.append(checkbox("Full height", false, (isOn) => pane.classList.toggle("tall", isOn)));
    return section("pipeline", "Pipeline", controls, pane);
}
