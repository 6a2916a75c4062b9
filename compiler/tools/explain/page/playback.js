// Gives a recording's events their steps, and finds the state of every point after any number of them.
//
// A step is one store by every lane, thread or task that has reached it. Those with nothing to do there wait, as a
// vector's masked lanes do.
/** @import { LoopEvent, Replay, ReplayEvent, StoreEvent } from "./types" */
/** @import { Recording } from "./recording.js" */
import { eventsOf, forEachEvent, iterationsOf, readsOf, tags } from "./recording.js";

/**
 * An iteration of a loop. `task` numbers the parallel tasks or blocks, and `lane` the lanes or threads of one.
 * @typedef {{loop: number, value: number, outer: Frame | null, task: number, lane: number}} Frame
 */
/** @typedef {{stores: {event: StoreEvent, frame: Frame | null, isNewCopy: boolean}[], losses: number[]}} Step */
/**
 * @typedef {{computed: number, again: number, updates: number, reads: number, held: number, mostHeld: number}} Totals
 */

export const makesTasks = (/** @type {string} */ word) => word === "parallel" || word === "blocks";
export const makesLanes = (/** @type {string} */ word) => word === "vector" || word === "threads" || word === "lanes";

/** @typedef {{events: ReplayEvent[], next: number, frame: Frame | null}} Worker */

/** @param {Replay} replay @param {boolean} tasksAtOnce */
function timeEvents({ loops, events }, tasksAtOnce) {
    /**
     * For a store, its step. For a loss, the step before.
     * @type {Map<ReplayEvent, {step: number, frame: Frame | null}>}
     */
    const times = new Map();
    let clock = 0;

    /** @param {LoopEvent} event @param {Frame | null} outer @returns {Worker[]} */
    const workersFor = (event, outer) =>
        iterationsOf(event).map((iteration, i, all) => {
            const frame = { task: 0, lane: 0, ...outer, loop: event[1], value: iteration[0], outer };
            if (makesTasks(loops[event[1]].word)) frame.task = frame.task * all.length + i;
            if (makesLanes(loops[event[1]].word)) frame.lane = frame.lane * all.length + i;
            return { events: eventsOf(iteration), next: 0, frame };
        });

    /** @param {number} loop @param {Worker[][]} iterations for each worker that runs it */
    function runLoop(loop, iterations) {
        const { word } = loops[loop];
        if (makesLanes(word) || (makesTasks(word) && tasksAtOnce)) return runTogether(iterations.flat());
        for (let i = 0; (iterations = iterations.filter((own) => i < own.length)).length > 0; ++i)
            runTogether(iterations.map((own) => own[i]));
    }

    /**
     * The worker with the most left to do leads, and those at the same statement go with it.
     * @param {Worker[]} workers
     */
    function runTogether(workers) {
        const left = (/** @type {Worker} */ { events, next }) => events.length - next;
        for (;;) {
            for (const worker of workers)
                for (; worker.events[worker.next]?.[0] >= tags.loss; ++worker.next)
                    times.set(worker.events[worker.next], { step: clock - 1, frame: null });
            workers = workers.filter((worker) => left(worker) > 0);
            if (workers.length === 0) return;
            const leader = workers.reduce((best, worker) => (left(worker) > left(best) ? worker : best));
            const [tag, statement = 0] = leader.events[leader.next];
            const taken = workers
                .filter(({ events, next }) => events[next][0] === tag && events[next][1] === statement)
                .map((worker) => ({ event: worker.events[worker.next++], frame: worker.frame }));
            if (tag === tags.loop) {
                runLoop(
                    statement,
                    taken.map(({ event, frame }) => workersFor(/** @type {LoopEvent} */ (event), frame)),
                );
            } else {
                for (const { event, frame } of taken) times.set(event, { step: clock, frame });
                ++clock;
            }
        }
    }
    runTogether([{ events, next: 0, frame: null }]);
    return { times, count: clock };
}

/**
 * Tasks that overlap each hold a copy of a point, which shows in the order of the recording.
 * @param {Recording} recording @param {boolean} tasksAtOnce
 */
function stepsOf({ replay, funcOf }, tasksAtOnce) {
    const { times, count } = timeEvents(replay, tasksAtOnce);
    /** @type {Step[]} */
    const steps = Array.from({ length: count }, () => ({ stores: [], losses: [] }));
    /** For a point that is held, the latest step that stored it. */
    const storedAt = new Int32Array(funcOf.length).fill(-1);
    forEachEvent(replay.events, (event) => {
        const { step = 0, frame = null } = times.get(event) ?? {};
        if (event[0] === tags.store) {
            steps[step].stores.push({ event, frame, isNewCopy: storedAt[event[2]] < 0 });
            storedAt[event[2]] = Math.max(storedAt[event[2]], step);
        } else if (event[0] === tags.loss) {
            for (const point of event.slice(1)) {
                steps[Math.max(step, storedAt[point])].losses.push(point);
                storedAt[point] = -1;
            }
        }
    });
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
            computed: byPoint(),
            reads: byPoint(),
            copies: byPoint(),
            isHeld: byPoint(),
            task: byPoint(),
            lane: byPoint(),
            // The position just after the latest of each, or 0.
            storedAt: byPoint(),
            readAt: byPoint(),
        };
        /** By func. @type {Totals[]} */
        this.totals = [];
        this.rewind();
    }

    rewind() {
        this.position = 0;
        for (const values of Object.values(this.points)) values.fill(0);
        for (const id of this.recording.funcs.keys())
            this.totals[id] = { computed: 0, again: 0, updates: 0, reads: 0, held: 0, mostHeld: 0 };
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
