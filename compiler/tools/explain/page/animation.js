// The order in which points are computed and read, with the controls that play it.
/** @import { Links } from "./links.js" */
/** @import { Recording } from "./recording.js" */
import { colourings, painterFor, pixelsOfPaints } from "./colourings.js";
import { button, checkbox, counted, html, legend, menu, numeral, reveal, section } from "./dom.js";
import { fitPanels, Panel } from "./panel.js";
import { makesTasks, Playback } from "./playback.js";
import { tags } from "./recording.js";

/** In steps a second. */
const speeds = [1, 3, 10, 30, 100, 300, 1000, 3000];
const usualSeconds = 30;
/** With more, they go in a pane that scrolls to the one being computed. */
const mostPanelsInSight = 6;

/** What the latest step computed, and where in the loops. @param {Playback} playback */
function describeStep({ steps, position, recording: { replay, funcOf } }) {
    if (position === 0) return ["Nothing is computed yet."];
    const { stores } = steps[position - 1];
    const [, site, point] = stores[0].event;
    const alike = stores.filter(({ event }) => event[1] === site);
    /** @type {Map<number, Set<number>>} */
    const values = new Map();
    for (let { frame } of alike)
        for (; frame; frame = frame.outer)
            values.set(frame.loop, (values.get(frame.loop) ?? new Set()).add(frame.value));
    const loops = [...values]
        .sort(([a], [b]) => a - b)
        .map(([loop, all]) => {
            const { name, word } = replay.loops[loop];
            return html(
                "code",
                {},
                all.size === 1
                    ? `${name} = ${[...all][0]}`
                    : `${word === "for" || word === "unrolled" ? "" : `${word} `}${name} × ${all.size}`,
            );
        });
    const verb = replay.sites[site].definition > 0 ? "Updates" : "Computes";
    const rest = stores.length > alike.length ? `, and ${numeral(stores.length - alike.length)} of other funcs` : "";
    return [
        html("b", {}, `${verb} ${counted(alike.length, "point")} of ${funcOf[point].name}${rest}`),
        " ",
        ...loops.flatMap((loop) => [loop, " "]),
    ];
}

/** @param {Recording} recording @param {Links} links */
function caveatsOf({ replay, funcs }, { algorithm }) {
    const stopped = replay.events.flatMap((event, i) => {
        const loop = replay.events[i - 1];
        if (event[0] !== tags.cut || loop?.[0] !== tags.loop) return [];
        const { name, site } = replay.loops[loop[1]];
        return funcs.get(replay.sites[site ?? -1]?.func)?.name ?? name;
    });
    const names = [...new Set(stopped)];
    const which =
        names.length > 0 && names.length <= 4
            ? names.join(", ")
            : names.length > 0
              ? `each of ${names.length} funcs`
              : "it";
    const caveats = [];
    if (!replay.isWhole)
        caveats.push(
            `This call is too long for a page, so only the start of ${which} is shown and counted. ` +
                "Points that were skipped read as zero. Smaller scalars, constants or regions may fit.",
        );
    if (replay.isBelowATile) caveats.push("This call is smaller than the schedule's tiles, so they are cut short.");
    const rows = algorithm.entries.flatMap((entry) => entry.rows);
    if (rows.some(([name, text]) => name === "copy" && text.includes("if unaligned")))
        caveats.push(
            "Threads copy a tile an element at a time here. The kernel moves 16 bytes at a time where it can.",
        );
    if (rows.some(([name]) => name === "texture")) caveats.push("This is the kernel that does without textures.");
    return caveats.map((caveat) => html("p", { class: "cut" }, caveat));
}

class Player {
    /** @param {Recording} recording @param {Links} links */
    constructor(recording, links) {
        const words = recording.replay.loops.map(({ word }) => word);
        const isOnGpu = words.includes("blocks") || words.includes("threads");
        const choices = colourings(isOnGpu);
        this.playback = new Playback(recording, true);
        this.colouring = choices[0];
        this.speed =
            speeds.find((speed) => speed > 1 && speed * usualSeconds >= this.playback.steps.length) ??
            speeds[speeds.length - 1];
        this.isPlaying = false;
        this.request = 0;
        /** @type {number[]} */
        this.pixels = [];

        const shown = recording.shownPoints();
        this.panels = recording.funcsIn(links.algorithm.funcs).flatMap((func) => {
            const points = shown.get(func) ?? [];
            return points.length > 0
                ? new Panel({ ...func, points }, recording, (from) => links.select([{ func: func.id }], from))
                : [];
        });
        for (const panel of this.panels)
            panel.canvas.addEventListener(
                "mousemove",
                (event) => (panel.canvas.title = this.describePoint(panel.pointAt(event))),
            );
        this.toggle = button("Play", () => (this.isPlaying ? this.pause() : this.play()), { class: "play" });
        this.slider = html("input", { type: "range", min: 0, "aria-label": "Step" });
        this.slider.addEventListener("input", () => this.stopAt(this.slider.valueAsNumber));
        this.place = html("span", { class: "place" });
        this.status = html("p", { class: "status" });
        this.keys = html("div");
        this.stage = html(
            "div",
            { class: this.panels.length > mostPanelsInSight ? "panels pane" : "panels" },
            ...this.panels.map(({ element }) => element),
        );

        const transport = html(
            "div",
            { class: "controls transport" },
            this.toggle,
            button("Back", () => this.stopAt(this.playback.position - 1)),
            button("Step", () => this.stopAt(this.playback.position + 1)),
            this.slider,
            this.place,
        );
        const options = html(
            "div",
            { class: "controls" },
            menu("Steps a second", speeds.map(numeral), speeds.indexOf(this.speed), (i) => (this.speed = speeds[i])),
            menu(
                "Colour by",
                choices.map(({ name }) => name),
                0,
                (i) => this.colourBy(choices[i]),
            ),
        );
        if (words.some(makesTasks))
            options.append(
                checkbox(isOnGpu ? "All blocks at once" : "All tasks at once", true, (isOn) => {
                    const fraction = this.playback.position / this.playback.steps.length;
                    this.playback = new Playback(recording, isOn);
                    this.stopAt(Math.round(fraction * this.playback.steps.length));
                }),
            );
        this.element = html(
            "div",
            { class: "player" },
            options,
            html("div", { class: "deck" }, transport, this.status),
            this.keys,
            this.stage,
        );
    }

    /** It needs the theme's colours and its own width, so it must be in the document. */
    refresh() {
        this.pixels = pixelsOfPaints(this.element);
        fitPanels(
            this.panels,
            parseFloat(getComputedStyle(this.stage).width) - (this.stage.classList.contains("pane") ? 36 : 0),
        );
        this.colourBy(this.colouring);
    }

    /** @param {Player["colouring"]} colouring */
    colourBy(colouring) {
        this.colouring = colouring;
        this.keys.replaceChildren(
            legend([["writing", "being computed"], ["reading", "being read"], ...colouring.keys]),
        );
        this.draw();
    }

    /** @param {number | undefined} point */
    describePoint(point) {
        if (point === undefined) return "";
        const { recording, points } = this.playback;
        const computed = recording.funcOf[point].isInput ? "" : `computed ${counted(points.computed[point], "time")}, `;
        return `${recording.nameOf(point)}: ${computed}read ${counted(points.reads[point], "time")}`;
    }

    draw() {
        const { position, steps } = this.playback;
        const paintOf = painterFor(this.colouring, this.playback);
        for (const panel of this.panels) panel.draw(this.playback, paintOf, this.pixels);
        this.slider.max = String(steps.length);
        this.slider.value = String(position);
        this.place.textContent = `${numeral(position)} of ${numeral(steps.length)}`;
        this.status.replaceChildren(...describeStep(this.playback));

        const active = this.playback.recording.funcOf[steps[position - 1]?.stores[0].event[2]];
        const panel = this.panels.find(({ func }) => func.id === active?.id);
        if (panel && this.panels.length > mostPanelsInSight) reveal(this.stage, [panel.element]);
    }

    /** @param {number} position */
    stopAt(position) {
        this.pause();
        this.playback.seek(position);
        this.draw();
    }

    pause() {
        cancelAnimationFrame(this.request);
        this.isPlaying = false;
        this.toggle.textContent = "Play";
    }

    play() {
        if (this.playback.position === this.playback.steps.length) this.playback.rewind();
        this.isPlaying = true;
        this.toggle.textContent = "Pause";
        let [due, before] = [this.playback.position + 1, performance.now()];
        const tick = (/** @type {number} */ now) => {
            // A tab that was hidden goes on from where it was.
            due += (Math.min(Math.max(now - before, 0), 250) / 1000) * this.speed;
            before = now;
            if (Math.floor(due) > this.playback.position) {
                this.playback.seek(Math.floor(due));
                this.draw();
            }
            if (this.playback.position === this.playback.steps.length || !this.element.isConnected) this.pause();
            else this.request = requestAnimationFrame(tick);
        };
        this.request = requestAnimationFrame(tick);
    }
}

/** @param {Recording} recording @param {Links} links */
export function animationSection(recording, links) {
    const player = new Player(recording, links);
    links.redraws.push(() => player.refresh());
    // It starts by itself once, on coming into sight, unless the reader has asked for less motion or has taken over.
    const watcher = new IntersectionObserver(
        (entries) => {
            if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
            watcher.disconnect();
            if (
                !matchMedia("(prefers-reduced-motion: reduce)").matches &&
                player.playback.position === 0 &&
                !player.isPlaying
            )
                player.play();
        },
        { rootMargin: "0px 0px -30% 0px" },
    );
    watcher.observe(player.stage);

    const note = html(
        "p",
        { class: "note" },
        "The compiled loops, run with ",
        html("code", {}, recording.replay.call),
        ". Choose another call with ",
        html("code", { class: "word" }, "-region"),
        ".",
    );
    return section("order", "Order", note, ...caveatsOf(recording, links), player.element);
}
