// One func's points in the animation: a canvas with a pixel for each cell, which the browser enlarges.
/** @import { Playback } from "./playback.js" */
/** @import { Recording, Span, Traced } from "./recording.js" */
import { button, counted, html, numeral } from "./dom.js";

/** More than this are drawn on top of each other. */
const mostPlanes = 4;
const mostCellsAcross = 400;
/** A func of one dimension wraps into rows. */
const longestRow = 64;
const narrowestPanel = 170;

export class Panel {
    /** @param {Traced} func @param {Recording} recording @param {(from: Element) => void} select */
    constructor(func, recording, select) {
        this.func = func;
        const spans = func.dimensions.map((_, d) => recording.span(func.points, d));
        const others = spans.flatMap((_, d) => (func.axes.includes(d) ? [] : [d]));
        const depth = others.reduce((product, d) => product * spans[d].extent, 1);
        const planes = depth <= mostPlanes ? depth : 1;
        const offset = (/** @type {number} */ point, /** @type {number | undefined} */ d) =>
            d === undefined ? 0 : recording.coordinate(point, d) - spans[d].min;

        const [across, down] = [0, 1].map((axis) => spans[func.axes[axis]]?.extent ?? 1);
        const wraps = func.axes.length === 1 && across > longestRow;
        const [width, height] = wraps ? [longestRow, Math.ceil(across / longestRow)] : [across, down];
        const [binX, binY] = [width * planes, height].map((cells) => Math.ceil(cells / mostCellsAcross));
        const planeWidth = Math.ceil(width / binX) + 1;
        this.width = planeWidth * planes - 1;
        this.height = Math.ceil(height / binY);
        this.cells = func.points.map((point) => {
            const along = offset(point, func.axes[0]);
            const [x, y] = wraps ? [along % width, Math.floor(along / width)] : [along, offset(point, func.axes[1])];
            const plane = planes > 1 ? others.reduceRight((sum, d) => sum * spans[d].extent + offset(point, d), 0) : 0;
            return Math.floor(y / binY) * this.width + plane * planeWidth + Math.floor(x / binX);
        });

        const range = (/** @type {Span} */ { min, extent }, /** @type {number} */ d) =>
            `${func.dimensions[d]} ${min}..${min + extent}`;
        const notes = [
            spans.map(range).join(", "),
            depth > planes ? `${numeral(depth)} planes overlaid` : "",
            wraps ? `in rows of ${longestRow}` : "",
            binX * binY > 1 ? `${binX} × ${binY} to a cell` : "",
        ];
        this.canvas = html("canvas", {
            width: this.width,
            height: this.height,
            role: "img",
            "aria-label": `The points of ${func.name}`,
        });
        this.frame = html("div", { class: "cells" }, this.canvas);
        this.counts = html("p", { class: "counts" });
        const name = button(func.name, () => select(name), { class: "name" });
        /** @type {HTMLElement} */
        this.element = html(
            "figure",
            { class: "panel", "data-func": func.name },
            html("figcaption", {}, name, html("small", {}, notes.filter(Boolean).join("; "))),
            this.frame,
            this.counts,
        );
    }

    /** The pixels to a cell, if `usual` is what the others have. @param {number} usual */
    scaleFor(usual) {
        const least = Math.min(Math.floor(48 / Math.max(this.width, this.height)), 12);
        return Math.max(1, least, Math.min(usual, Math.floor(700 / this.width), Math.floor(400 / this.height)));
    }

    /** @param {number} scale */
    resize(scale) {
        this.element.style.width = `${Math.max(this.width * scale, narrowestPanel)}px`;
        this.frame.style.width = `${this.width * scale}px`;
        this.frame.style.setProperty("--cell", `${100 / this.width}% ${100 / this.height}%`);
        this.frame.classList.toggle("ruled", scale >= 5);
    }

    /** @param {MouseEvent} event @returns {number | undefined} */
    pointAt({ clientX, clientY }) {
        const box = this.canvas.getBoundingClientRect();
        const x = Math.floor(((clientX - box.left) / box.width) * this.width);
        const y = Math.floor(((clientY - box.top) / box.height) * this.height);
        return this.func.points[this.cells.indexOf(y * this.width + x)];
    }

    /** @param {Playback} playback @param {(point: number) => number} paintOf @param {number[]} pixels by paint */
    draw(playback, paintOf, pixels) {
        const image = new ImageData(this.width, this.height);
        const [colours, winners] = [
            new Uint32Array(image.data.buffer),
            new Int8Array(this.width * this.height).fill(-1),
        ];
        this.func.points.forEach((point, i) => {
            const [cell, paint] = [this.cells[i], paintOf(point)];
            if (paint > winners[cell]) colours[cell] = pixels[(winners[cell] = paint)];
        });
        this.canvas.getContext("2d")?.putImageData(image, 0, 0);

        const { computed, again, updates, reads, held, mostHeld } = playback.totals[this.func.id];
        const lines = this.func.isInput
            ? [counted(reads, "read")]
            : [
                  `${numeral(computed)} computed${again > 0 ? `, ${numeral(again)} again` : ""}`,
                  [updates > 0 ? counted(updates, "update") : [], counted(reads, "read")].flat().join(", "),
                  `${numeral(held)} held, at most ${numeral(mostHeld)}`,
              ];
        this.counts.textContent = lines.join("\n");
    }
}

/**
 * Gives the panels the largest common scale at which their rows fit a screen.
 * @param {Panel[]} panels @param {number} room across
 */
export function fitPanels(panels, room) {
    const [gap, captions, tallest] = [16, 95, 520];
    const heightAt = (/** @type {number} */ usual) => {
        let [top, bottom, x] = [0, 0, 0];
        for (const panel of panels) {
            const scale = panel.scaleFor(usual);
            const width = Math.max(panel.width * scale, narrowestPanel);
            if (x > 0 && x + width > room) [top, x] = [bottom, 0];
            x += width + gap;
            bottom = Math.max(bottom, top + panel.height * scale + captions);
        }
        return bottom;
    };
    // Many panels need several rows however small they are.
    const allowed = Math.max(tallest, 1.25 * heightAt(2));
    let usual = 18;
    while (usual > 2 && heightAt(usual) > allowed) --usual;
    for (const panel of panels) panel.resize(panel.scaleFor(usual));
}
