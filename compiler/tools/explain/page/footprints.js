// What one iteration of a loop needs of each func, drawn to one scale, with the consumer's tile on top.
/** @import { Touched } from "./iterations.js" */
/** @import { Links } from "./links.js" */
/** @import { Recording, Span, Traced } from "./recording.js" */
import { button, counted, html, legend, menu, numeral, section, svg } from "./dom.js";
import { Iterations, touchedIn } from "./iterations.js";

/** @typedef {Touched & {func: Traced, spans: Span[]}} Footprint */

const rowsAtFirst = 4;
const [footprintWidth, footprintHeight] = [208, 150];
/** @type {Record<string, string>} */
const iterationNouns = { parallel: "task", blocks: "block", threads: "thread", lanes: "lane", vector: "lane" };

/**
 * The consumer's span along each of the func's dimensions, where that has its name and overlaps it.
 * @param {Footprint} own @param {Footprint | undefined} consumer
 */
function consumerSpans({ func, spans }, consumer) {
    return func.dimensions.map((name, d) => {
        const other = consumer?.spans[consumer.func.dimensions.indexOf(name)];
        const covers = other && spans[d].min <= other.min && other.min + other.extent <= spans[d].min + spans[d].extent;
        return covers ? other : undefined;
    });
}

/** A path with a rectangle for each run of cells along a row. @param {number[][]} cells */
function runsPath(cells) {
    /** @type {number[][]} */
    const runs = [];
    for (const [x, y] of cells.sort((a, b) => a[1] - b[1] || a[0] - b[0])) {
        const last = runs.at(-1);
        if (last && last[1] === y && x <= last[2]) last[2] = x + 1;
        else runs.push([x, y, x + 1]);
    }
    return runs.map(([x, y, end]) => `M${x},${y}H${end}v1H${x}z`).join("");
}

/** @param {Footprint} own @param {(Span | undefined)[]} tile @param {number} scale @param {Recording} recording */
function drawFootprint({ func, spans, computed, read }, tile, scale, recording) {
    const single = { min: 0, extent: 1 };
    const [across, down] = [0, 1].map((axis) => spans[func.axes[axis]] ?? single);
    const cells = (/** @type {Set<number>} */ points) =>
        [...points].map((point) => [0, 1].map((axis) => recording.coordinate(point, func.axes[axis])));
    const picture = svg(
        "svg",
        {
            viewBox: `${across.min} ${down.min} ${across.extent} ${down.extent}`,
            preserveAspectRatio: "none",
            role: "img",
            "aria-label": `The points of ${func.name}`,
            width: Math.min(Math.max(across.extent * scale, 4), footprintWidth),
            height: Math.min(Math.max(down.extent * scale, 4), footprintHeight),
        },
        svg("path", { class: func.isInput ? "input" : "earlier", d: runsPath(cells(read)) }),
        svg("path", { class: "held", d: runsPath(cells(computed)) }),
    );
    if (scale >= 4 && across.extent * scale <= footprintWidth && down.extent * scale <= footprintHeight) {
        const columns = Array.from(
            { length: across.extent - 1 },
            (_, i) => `M${across.min + i + 1},${down.min}v${down.extent}`,
        );
        const rows = Array.from(
            { length: down.extent - 1 },
            (_, i) => `M${across.min},${down.min + i + 1}h${across.extent}`,
        );
        picture.append(svg("path", { class: "rules", d: [...columns, ...rows].join("") }));
    }
    const [x, y] = [0, 1].map((axis) => (axis < func.axes.length ? tile[func.axes[axis]] : single));
    if (x && y && func.axes.length > 0)
        picture.append(svg("rect", { class: "outline", x: x.min, y: y.min, width: x.extent, height: y.extent }));
    return picture;
}

/** @param {Footprint} own @param {(Span | undefined)[]} tile @param {boolean} isConsumer @param {Links} links */
function describeFootprint({ func, spans, computed, read, overwrites }, tile, isConsumer, links) {
    const halos = tile.flatMap((inner, d) => {
        if (!inner || inner.extent === spans[d].extent) return [];
        const before = inner.min - spans[d].min;
        const after = spans[d].extent - inner.extent - before;
        return func.dimensions[d] + (before > 0 ? ` −${before}` : "") + (after > 0 ? ` +${after}` : "");
    });
    const earlier = [...read].filter((point) => !computed.has(point)).length;
    const entry = links.entriesOf(func.id).at(0);
    const size = entry?.memory && entry.rows.find(([name]) => name === "size")?.[1];
    return [
        halos.length > 0 && `halo: ${halos.join(", ")}`,
        computed.size > 0 ? `${counted(computed.size, "point")} computed` : `${counted(earlier, "point")} read`,
        computed.size > 0 && earlier > 0 && `${numeral(earlier)} reused from before`,
        overwrites && !isConsumer && "new points overwrite old ones",
        size && `${entry.memory}: ${size}`,
    ].flatMap((line) => (line ? [html("li", {}, line)] : []));
}

/** @param {Iterations} iterations @param {number} loop @param {number} index of the iteration @param {Links} links */
function footprintFigures(iterations, loop, index, links) {
    const { recording } = iterations;
    const touched = touchedIn(iterations.of[loop][index], recording);
    const footprints = recording.funcsIn(links.algorithm.funcs).flatMap((func) => {
        const own = touched.get(func);
        return own
            ? { ...own, func, spans: func.dimensions.map((_, d) => recording.span([...own.read, ...own.computed], d)) }
            : [];
    });
    const consumer = footprints.find(({ func }) => func === iterations.consumers[loop]);
    const scaleOf = (/** @type {Footprint} */ { func, spans }) =>
        Math.min(16, ...func.axes.map((d, axis) => [footprintWidth, footprintHeight][axis] / spans[d].extent));
    // A lookup table would shrink the pictures to nothing.
    const pictures = footprints.filter(({ func }) => func.axes.length === 2);
    const scale = Math.min(16, ...(pictures.length > 0 ? pictures : footprints).map(scaleOf));

    return footprints.map((own) => {
        const tile = consumerSpans(own, own === consumer ? undefined : consumer);
        const name = button(own.func.name, () => links.select([{ func: own.func.id }], name), { class: "name" });
        return html(
            "figure",
            { class: "footprint", "data-func": own.func.name },
            html("figcaption", {}, name, html("span", {}, own.spans.map(({ extent }) => numeral(extent)).join(" × "))),
            drawFootprint(own, own === consumer ? own.spans : tile, scale >= 1 ? Math.floor(scale) : scale, recording),
            html("ul", {}, ...describeFootprint(own, tile, own === consumer, links)),
        );
    });
}

/** @param {Iterations} iterations @param {number} loop @param {Links} links */
function footprintRow(iterations, loop, links) {
    const { name, word } = iterations.recording.replay.loops[loop];
    const count = iterations.of[loop].length;
    const [figures, place] = [html("div", { class: "figures" }), html("span", { class: "place" })];
    let index = 0;
    const move = (/** @type {number} */ by) => {
        index = (index + by + count) % count;
        place.textContent = `${numeral(index + 1)} of ${numeral(count)}`;
        figures.replaceChildren(...footprintFigures(iterations, loop, index, links));
    };
    move(iterations.typical(loop));
    const title = html("h3", {}, `One ${iterationNouns[word] ?? "iteration"} of `, html("code", {}, name));
    const controls = html(
        "div",
        { class: "controls" },
        title,
        place,
        button("‹", () => move(-1), { "aria-label": "Previous iteration" }),
        button("›", () => move(1), { "aria-label": "Next iteration" }),
    );
    return html("div", { class: "footprints", "data-loop": name }, controls, figures);
}

/** @param {Recording} recording @param {Links} links */
export function footprintsSection(recording, links) {
    const iterations = new Iterations(recording);
    const { loops, sites } = recording.replay;
    const tiles = iterations.tileLoops();
    const rowsOf = (/** @type {number[]} */ some) => some.map((loop) => footprintRow(iterations, loop, links));
    const more = button(`Show ${numeral(tiles.length - rowsAtFirst)} more`, () =>
        more.replaceWith(...rowsOf(tiles.slice(rowsAtFirst))),
    );

    const others = [...loops.keys()].filter((loop) => iterations.of[loop].length > 0);
    const labels = others.map(
        (loop) => `${loops[loop].name}${sites[loops[loop].site ?? -1]?.definition > 0 ? ", in an update" : ""}`,
    );
    const chosen = html("div");
    const choice = menu("Any other loop", ["none", ...labels], 0, (i) =>
        chosen.replaceChildren(...rowsOf(i > 0 ? [others[i - 1]] : [])),
    );

    const keys = legend([
        ["held", "computed in it"],
        ["earlier", "computed before it"],
        ["input", "input"],
        ["outline", "the consumer's tile"],
    ]);
    const note = html(
        "p",
        { class: "note" },
        "What one iteration of a loop touches, in the call above. Further dimensions are overlaid.",
    );
    const warning = recording.replay.isBelowATile
        ? html(
              "p",
              { class: "cut" },
              "Whole tiles are larger than in this call. The last line under a stored func has its full size.",
          )
        : "";
    return section(
        "footprints",
        "Footprints",
        note,
        warning,
        html("div", { class: "controls" }, keys, choice),
        chosen,
        ...rowsOf(tiles.slice(0, rowsAtFirst)),
        tiles.length > rowsAtFirst ? more : "",
    );
}
