// The ways to colour a point in the animation.
/** @import { Playback } from "./playback.js" */

/** Classes that give a colour. Where points share a cell, the later of these wins. */
export const paints = [
    "waiting",
    "freed",
    "freed-again",
    "input",
    "count-1",
    "count-2",
    "count-3",
    "count-4",
    "count-5",
    ...Array.from({ length: 8 }, (_, i) => `worker-${i}`),
    "held",
    "held-again",
    "reading",
    "writing",
];
const paint = Object.fromEntries(paints.map((name, i) => [name, i]));

/**
 * @typedef {{name: string, keys: [string, string][], paintOf: (points: Playback["points"], point: number) =>
 * number}} Colouring
 */

/** @param {string} name @param {"task" | "lane"} worker @returns {Colouring} */
const byWorker = (name, worker) => ({
    name,
    keys: [["workers", `its ${name}, in eight colours that repeat`]],
    // The quotients keep workers that lie side by side in a grid of 8 or 32 apart.
    paintOf: (points, point) => {
        const number = points[worker][point];
        return points.storedAt[point]
            ? paint["worker-0"] + ((number + 3 * (number >> 3) + (number >> 6)) % 8)
            : points.reads[point]
              ? paint.freed
              : paint.waiting;
    },
});

/** @param {boolean} isOnGpu @returns {Colouring[]} */
export const colourings = (isOnGpu) => [
    {
        name: "storage",
        keys: [
            ["held", "in storage"],
            ["freed", "freed or overwritten"],
            ["held-again", "computed more than once"],
            ["input", "input that was read"],
        ],
        paintOf: ({ storedAt, reads, isHeld, computed }, point) => {
            if (!storedAt[point]) return reads[point] ? paint.input : paint.waiting;
            if (computed[point] > 1) return isHeld[point] ? paint["held-again"] : paint["freed-again"];
            return isHeld[point] ? paint.held : paint.freed;
        },
    },
    {
        name: "times read",
        keys: [
            ["freed", "never read"],
            ["count-1", "once"],
            ["count-2", "twice"],
            ["count-3", "3 or 4 times"],
            ["count-4", "5 to 8"],
            ["count-5", "more"],
        ],
        paintOf: ({ storedAt, reads }, point) => {
            if (reads[point]) return paint["count-1"] + Math.min(Math.ceil(Math.log2(reads[point])), 4);
            return storedAt[point] ? paint.freed : paint.waiting;
        },
    },
    byWorker(isOnGpu ? "block" : "task", "task"),
    byWorker(isOnGpu ? "thread" : "lane", "lane"),
];

/**
 * What the latest step touched stands out under every colouring.
 * @param {Colouring} colouring @param {Playback} playback
 */
export function painterFor(colouring, { points, position }) {
    return (/** @type {number} */ point) => {
        if (position > 0 && points.storedAt[point] === position) return paint.writing;
        return position > 0 && points.readAt[point] === position ? paint.reading : colouring.paintOf(points, point);
    };
}

/** Each paint as a pixel, in the theme of the moment. @param {HTMLElement} parent in the document */
export function pixelsOfPaints(parent) {
    const context = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
    const probe = parent.appendChild(document.createElement("i"));
    const pixels = paints.map((name) => {
        probe.className = `swatch ${name}`;
        if (!context) return 0;
        context.fillStyle = getComputedStyle(probe).backgroundColor;
        context.fillRect(0, 0, 1, 1);
        return new Uint32Array(context.getImageData(0, 0, 1, 1).data.buffer)[0];
    });
    probe.remove();
    return pixels;
}
