// What single iterations of a recording's loops touch.
/** @import { Iteration, ReplayEvent } from "./types" */
/** @import { Recording, Traced } from "./recording.js" */
import { makesTasks } from "./playback.js";
import { eventsOf, forEachEvent, iterationsOf, readsOf, tags } from "./recording.js";

/** @typedef {{computed: Set<number>, read: Set<number>, overwrites: boolean}} Touched */

/** @param {Iteration} iteration @param {Recording} recording */
export function touchedIn(iteration, { funcOf }) {
    /** @type {Map<Traced, Touched>} */
    const touched = new Map();
    const of = (/** @type {number} */ point) => {
        if (!touched.has(funcOf[point]))
            touched.set(funcOf[point], { computed: new Set(), read: new Set(), overwrites: false });
        return /** @type {Touched} */ (touched.get(funcOf[point]));
    };
    forEachEvent(eventsOf(iteration), (event, next) => {
        if (event[0] !== tags.store) return;
        of(event[2]).computed.add(event[2]);
        for (const point of readsOf(event)) of(point).read.add(point);
        if (next?.[0] === tags.loss && funcOf[next[1]] === funcOf[event[2]]) of(event[2]).overwrites = true;
    });
    return touched;
}

export class Iterations {
    /** @param {Recording} recording */
    constructor(recording) {
        const { loops, sites, events } = recording.replay;
        this.recording = recording;
        /** For each loop, the func that it belongs to. */
        this.consumers = loops.map(({ site }) => recording.funcs.get(sites[site ?? -1]?.func));
        /** For each loop, those that ran to their ends and did something. @type {Iteration[][]} */
        this.of = loops.map(() => []);
        /** The loops in which another func is computed or stored. @type {Set<number>} */
        this.hosts = new Set();

        /**
         * @param {ReplayEvent[]} list @param {number} outer @param {boolean} isCut whether the last of them stopped
         * early
         */
        const add = (list, outer, isCut) =>
            list.forEach((event, i) => {
                const func =
                    event[0] === tags.loop
                        ? this.consumers[event[1]]
                        : event[0] === tags.cut
                          ? undefined
                          : recording.funcOf[event[event[0] === tags.store ? 2 : 1]];
                if (outer >= 0 && func && func !== this.consumers[outer]) this.hosts.add(outer);
                if (event[0] !== tags.loop) return;
                const stopped = list.at(i + 1)?.[0] === tags.cut || (isCut && i === list.length - 1);
                iterationsOf(event).forEach((iteration, n, all) => {
                    const isPart = stopped && n === all.length - 1;
                    if (!isPart && iteration.length > 1) this.of[event[1]].push(iteration);
                    add(eventsOf(iteration), event[1], isPart);
                });
            });
        add(events, -1, false);
    }

    /** The loops that make tiles: where funcs are placed, and tasks. A nest with neither gives its innermost loop. */
    tileLoops() {
        const { loops } = this.recording.replay;
        const rootOf = (/** @type {number} */ loop) => {
            for (let outer; (outer = loops[loop].parent) !== null;) loop = outer;
            return loop;
        };
        const numbers = [...loops.keys()].filter((loop) => this.of[loop].length > 0);
        const isTask = (/** @type {number} */ loop) =>
            makesTasks(loops[loop].word) && !loops.some(({ parent, word }) => parent === loop && makesTasks(word));
        const tiles = numbers.filter((loop) => this.hosts.has(loop) || isTask(loop));
        const covered = new Set(tiles.map(rootOf));
        const innermost = new Map(
            numbers.filter((loop) => !covered.has(rootOf(loop))).map((loop) => [rootOf(loop), loop]),
        );
        return [...tiles, ...innermost.values()].sort((a, b) => a - b);
    }

    /** Of those that compute the most and read the most, and so lie at no edge, the middle one. @param {number} loop */
    typical(loop) {
        const scores = this.of[loop].map((iteration) => {
            const touched = touchedIn(iteration, this.recording);
            const own = [...touched].find(([func]) => func === this.consumers[loop])?.[1].computed.size ?? 0;
            return own * 1e7 + [...touched.values()].reduce((sum, { read }) => sum + read.size, 0);
        });
        const best = scores.reduce((a, b) => Math.max(a, b));
        const rivals = [...scores.keys()].filter((i) => scores[i] === best);
        return rivals[rivals.length >> 1];
    }
}
