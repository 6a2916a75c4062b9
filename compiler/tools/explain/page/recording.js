// A replay's points, unpacked, and the geometry of sets of them.
/** @import { Iteration, LoopEvent, Replay, ReplayEvent, StoreEvent } from "./types" */

/** @typedef {{min: number, extent: number}} Span */
/**
 * @typedef {{id: number, name: string, dimensions: string[], isInput: boolean, axes: number[], points:
 * number[]}} Traced
 */

export const tags = /** @type {const} */ ({ loop: 0, store: 1, loss: 2, cut: 3 });

export const iterationsOf = (/** @type {LoopEvent} */ loop) => /** @type {Iteration[]} */ (loop.slice(2));
export const eventsOf = (/** @type {Iteration} */ iteration) => /** @type {ReplayEvent[]} */ (iteration.slice(1));
export const readsOf = (/** @type {StoreEvent} */ store) => /** @type {number[]} */ (store.slice(3));

/**
 * Visits all but the loops themselves, in the order of the recording.
 * @param {ReplayEvent[]} events @param {(event: ReplayEvent, next: ReplayEvent | undefined) => void} action
 */
export function forEachEvent(events, action) {
    events.forEach((event, i) => {
        if (event[0] === tags.loop)
            for (const iteration of iterationsOf(event)) forEachEvent(eventsOf(iteration), action);
        else action(event, events[i + 1]);
    });
}

/** The dimensions that are drawn across and down. @param {string[]} dimensions */
function drawnAxes(dimensions) {
    const named = ["x", "y"].map((name) => dimensions.indexOf(name));
    return named.includes(-1) ? [0, 1].slice(0, dimensions.length) : named;
}

export class Recording {
    /** @param {Replay} replay */
    constructor(replay) {
        this.replay = replay;
        /** @type {Map<number, Traced>} */
        this.funcs = new Map();
        for (const [id, func] of Object.entries(replay.funcs))
            this.funcs.set(Number(id), { ...func, id: Number(id), axes: drawnAxes(func.dimensions), points: [] });
        /** By point. @type {Traced[]} */
        this.funcOf = [];
        /** Where each point's coordinates are. @type {number[]} */
        this.starts = [];
        for (let at = 0; at < replay.points.length;) {
            const func = /** @type {Traced} */ (this.funcs.get(replay.points[at]));
            func.points.push(this.funcOf.push(func) - 1);
            this.starts.push(at + 1);
            at += 1 + func.dimensions.length;
        }
    }

    /** By func, its points without those that are read but never computed, because their loops were cut short. */
    shownPoints() {
        const isStored = new Uint8Array(this.funcOf.length);
        forEachEvent(this.replay.events, (event) => {
            if (event[0] === tags.store) isStored[event[2]] = 1;
        });
        return new Map(
            [...this.funcs.values()].map((func) => [
                func,
                func.points.filter((point) => func.isInput || isStored[point]),
            ]),
        );
    }

    /** Zero along a dimension that it lacks. @param {number} point @param {number | undefined} dimension */
    coordinate(point, dimension) {
        return dimension === undefined ? 0 : this.replay.points[this.starts[point] + dimension];
    }

    /** @param {Iterable<number>} points of one func @param {number | undefined} dimension @returns {Span} */
    span(points, dimension) {
        let [min, max] = [Infinity, -Infinity];
        for (const point of points) {
            const value = this.coordinate(point, dimension);
            [min, max] = [Math.min(min, value), Math.max(max, value)];
        }
        return { min, extent: max - min + 1 };
    }

    /** `rows(3, -1)` @param {number} point */
    nameOf(point) {
        const { name, dimensions } = this.funcOf[point];
        return `${name}(${dimensions.map((_, d) => this.coordinate(point, d)).join(", ")})`;
    }

    /** @param {{id: number}[]} order of the pipeline's funcs */
    funcsIn(order) {
        const ranks = new Map(order.map(({ id }, rank) => [id, rank]));
        return [...this.funcs.values()].sort((a, b) => (ranks.get(a.id) ?? -1) - (ranks.get(b.id) ?? -1));
    }
}
