// Gives a recording's events their steps, and finds the state of every point after any number of them.
//
// A step is one store by every lane or thread that is at work. The iterations of a loop that runs at once all start
// at the same step, and the loop ends with the longest.
/** @import { ReplayEvent, StoreEvent } from "./types" */
/** @import { Recording } from "./recording.js" */
import { eventsOf, iterationsOf, readsOf, tags } from "./recording.js";

/**
 * An iteration of a loop. `task` numbers the parallel tasks or blocks, and `lane` the lanes or threads of one.
 * @typedef {{loop: number, value: number, outer: Frame | null, task: number, lane: number}} Frame
 */
/** @typedef {{stores: {event: StoreEvent, frame: Frame | null, isNewCopy: boolean}[], losses: number[]}} Step */
/** @typedef {{computed: number, again: number, updates: number, reads: number, held: number, mostHeld: number}} Totals */

export const makesTasks = (/** @type {string} */ word) => word === "parallel" || word === "blocks";
export const makesLanes = (/** @type {string} */ word) => word === "vector" || word === "threads" || word === "lanes";

/** @param {Recording} recording @param {boolean} tasksAtOnce */
function stepsOf({ replay, funcOf }, tasksAtOnce) {
    /** @type {Step[]} */
    const steps = [];
    /** For a point that is held, the latest step that stored it. */
    const storedAt = new Int32Array(funcOf.length).fill(-1);

    /** Returns the step after the last. @param {ReplayEvent[]} events @param {number} clock @param {Frame | null} frame */
    function add(events, clock, frame) {
        for (const event of events) {
            if (event[0] === tags.store) {
                const point = event[2];
                (steps[clock] ??= { stores: [], losses: [] }).stores.push({ event, frame, isNewCopy: storedAt[point] < 0 });
                storedAt[point] = Math.max(storedAt[point], clock++);
            } else if (event[0] === tags.loss) {
                for (const point of event.slice(1)) {
                    steps[Math.max(clock - 1, storedAt[point])].losses.push(point);
                    storedAt[point] = -1;
                }
            } else if (event[0] === tags.loop) {
                const [loop, iterations, start] = [event[1], iterationsOf(event), clock];
                const { word } = replay.loops[loop];
                const isAtOnce = makesLanes(word) || (makesTasks(word) && tasksAtOnce);
                iterations.forEach((iteration, i) => {
                    const inner = { task: 0, lane: 0, ...frame, loop, value: iteration[0], outer: frame };
                    if (makesTasks(word)) inner.task = inner.task * iterations.length + i;
                    if (makesLanes(word)) inner.lane = inner.lane * iterations.length + i;
                    clock = Math.max(clock, add(eventsOf(iteration), isAtOnce ? start : clock, inner));
                });
            }
        }
        return clock;
    }
    add(replay.events, 0, null);
    return steps;
}

export class Playback {
    /** @param {Recording} recording @param {boolean} tasksAtOnce */
    constructor(recording, tasksAtOnce) {
        const byPoint = () => new Int32Array(recording.funcOf.length);
        this.recording = recording;
        this.steps = stepsOf(recording, tasksAtOnce);
        /** How many steps are done. */
        this.position = 0;
        this.points = {
            computed: byPoint(), reads: byPoint(), copies: byPoint(), isHeld: byPoint(), task: byPoint(), lane: byPoint(),
            // The position just after the latest of each, or 0.
            storedAt: byPoint(), readAt: byPoint(),
        };
        /** By func. @type {Totals[]} */
        this.totals = [];
        this.rewind();
    }

    rewind() {
        this.position = 0;
        for (const values of Object.values(this.points)) values.fill(0);
        for (const id of this.recording.funcs.keys()) this.totals[id] = { computed: 0, again: 0, updates: 0, reads: 0, held: 0, mostHeld: 0 };
    }

    /** @param {number} position */
    seek(position) {
        if (position < this.position) this.rewind();
        while (this.position < Math.min(position, this.steps.length)) this.take(this.steps[this.position++]);
    }

    /** @param {Step} step */
    take({ stores, losses }) {
        const { points, position } = this;
        const totalsOf = (/** @type {number} */ point) => this.totals[this.recording.funcOf[point].id];
        for (const { event, frame, isNewCopy } of stores) {
            const [, site, point] = event;
            const totals = totalsOf(point);
            if (this.recording.replay.sites[site].definition > 0) {
                ++totals.updates;
            } else {
                ++totals.computed;
                if (points.computed[point]++ > 0) ++totals.again;
            }
            if (isNewCopy) ++points.copies[point];
            if (!points.isHeld[point]) ++totals.held;
            points.isHeld[point] = 1;
            points.storedAt[point] = position;
            points.task[point] = frame?.task ?? 0;
            points.lane[point] = frame?.lane ?? 0;
            for (const read of readsOf(event)) {
                ++points.reads[read];
                ++totalsOf(read).reads;
                points.readAt[read] = position;
            }
        }
        for (const point of losses) {
            if (--points.copies[point] > 0) continue;
            points.isHeld[point] = 0;
            --totalsOf(point).held;
        }
        for (const { event } of stores) {
            const totals = totalsOf(event[2]);
            totals.mostHeld = Math.max(totals.mostHeld, totals.held);
        }
    }
}
