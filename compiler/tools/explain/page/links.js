// What belongs together: funcs, their definitions and directives, and the lines of the loop nest.
/** @import { Algorithm, Directive, Entry, Func, NestItem, Place } from "./types" */

/** @typedef {{func: number, definition?: number} | {item: NestItem} | {directive: Directive}} Subject */
/** @typedef {{funcs: Set<number>, items: Set<NestItem>, definitions: Place[], directives: Directive[]}} Lit */

/** The classes of the places where a func may be kept, and what they mean. */
export const homes = {
    parameter: "the caller's buffer",
    inlined: "inlined",
    root: "stored whole",
    tile: "stored inside a loop",
    shared: "shared memory",
    own: "registers, or a thread's own",
};

/** @param {NestItem} item @returns {NestItem[]} */
const withDescendants = (item) => [item, ...item.inside.flatMap(withDescendants)];

export class Links {
    /** @param {Algorithm} algorithm */
    constructor(algorithm) {
        this.algorithm = algorithm;
        this.funcs = new Map(algorithm.funcs.map((func) => [func.id, func]));
        this.named = new Map(algorithm.funcs.map((func) => [func.name, func]));
        this.items = algorithm.nest.flatMap(withDescendants);
        this.parents = new Map(this.items.flatMap((item) => item.inside.map((child) => [child, item])));
        /** @type {((lit: Lit, from: Element) => void)[]} */
        this.listeners = [];
        /** For what must be drawn again when the theme or the width changes. @type {(() => void)[]} */
        this.redraws = [];
    }

    /** @param {number} func */
    entriesOf(func) {
        return this.algorithm.entries.filter((entry) => entry.funcs.includes(func));
    }

    /** The innermost loop around the func's allocation. @param {number} func */
    storedAt(func) {
        let item = this.items.find((one) => one.allocates && one.func === func);
        while (item && !item.loop) item = this.parents.get(item);
        return item?.loop;
    }

    /** @param {number} func @returns {keyof homes} */
    homeOf(func) {
        if (this.funcs.get(func)?.role !== "func") return "parameter";
        /** @type {Entry | undefined} */
        const entry = this.entriesOf(func)[0];
        if (!entry?.memory) return "inlined";
        if (entry.memory === "shared") return "shared";
        if (entry.memory === "register" || (entry.memory === "stack" && entry.isInKernel)) return "own";
        return this.storedAt(func) ? "tile" : "root";
    }

    /** A loop is named after its func. @param {NestItem} item @returns {number | undefined} */
    ownerOf(item) {
        for (let name = item.loop ?? ""; name.includes(".");) {
            name = name.slice(0, name.lastIndexOf("."));
            if (this.named.has(name)) return this.named.get(name)?.id;
        }
        return item.func ?? (item.inside.length > 0 ? this.ownerOf(item.inside[item.inside.length - 1]) : undefined);
    }

    /** The definitions of its own func that are computed at or inside a line. @param {NestItem} item */
    definitionsIn(item) {
        const owner = this.ownerOf(item);
        return withDescendants(item).flatMap((one) => (one.func === owner ? (one.definition ?? []) : []));
    }

    /** `dst.x` also names `dst.x.lane`, which was split off it. @param {Directive} directive @param {NestItem} item */
    names(directive, item) {
        if (!directive.loops.some((loop) => `${item.loop ?? ""}.`.startsWith(`${loop}.`))) return false;
        return directive.definition === undefined || this.definitionsIn(item).includes(directive.definition);
    }

    /** @param {Lit} lit @param {number | undefined} id @param {number[]} numbers of definitions; all if it is empty */
    addDefinitions(lit, id, numbers) {
        /** @type {Func | undefined} */
        const func = this.funcs.get(id ?? -1);
        if (!func) return;
        lit.funcs.add(func.id);
        lit.definitions.push(...func.definitions.filter((_, i) => numbers.length === 0 || numbers.includes(i)).flat());
    }

    /** @param {Lit} lit @param {Subject} subject */
    add(lit, subject) {
        const { directives } = this.algorithm;
        if ("item" in subject) {
            const { item } = subject;
            const owner = this.ownerOf(item);
            lit.items.add(item);
            this.addDefinitions(lit, owner, this.definitionsIn(item));
            lit.directives.push(
                ...directives.filter((one) => (item.loop ? this.names(one, item) : one.func === owner)),
            );
        } else if ("directive" in subject) {
            const { directive } = subject;
            const isPlacing = directive.definition === undefined;
            lit.directives.push(directive);
            this.addDefinitions(lit, directive.func, directive.definition === undefined ? [] : [directive.definition]);
            for (const item of this.items)
                if (this.names(directive, item) || (item.func === directive.func && (isPlacing || !item.allocates)))
                    lit.items.add(item);
        } else {
            const { func, definition } = subject;
            this.addDefinitions(lit, func, definition === undefined ? [] : [definition]);
            lit.directives.push(...directives.filter((one) => one.func === func));
            const hosts = this.hostsOf(func);
            for (const item of this.items) {
                const isOwn =
                    this.ownerOf(item) === func &&
                    (definition === undefined ||
                        item.allocates ||
                        this.definitionsIn(item).includes(definition) ||
                        (item.func === func && item.definition === undefined));
                if (isOwn || (!item.allocates && hosts.has(item.func ?? -1))) lit.items.add(item);
            }
        }
    }

    /** The stored funcs that an inlined one is computed in. @param {number} func */
    hostsOf(func) {
        if (this.homeOf(func) !== "inlined") return new Set();
        const [inlined, hosts] = [new Set([func]), new Set()];
        for (const { id, callees } of this.algorithm.funcs)
            if (callees.some((callee) => inlined.has(callee)))
                (this.homeOf(id) === "inlined" ? inlined : hosts).add(id);
        return hosts;
    }

    /**
     * Lights the subjects and what goes with them.
     * @param {Subject[]} subjects @param {Element} from what was clicked
     */
    select(subjects, from) {
        /** @type {Lit} */
        const lit = { funcs: new Set(), items: new Set(), definitions: [], directives: [] };
        for (const subject of subjects) this.add(lit, subject);
        for (const listener of this.listeners) listener(lit, from);
    }
}
