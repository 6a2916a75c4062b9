// Lays out an acyclic graph in layers, after Sugiyama. "Along" runs from layer to layer, and "across" within one.

/**
 * A node, or a bend: the place where all the longer edges from one node cross a layer.
 * @typedef {{layer: number, breadth: number, across: number, before: Stop[], after: Stop[]}} Stop
 */

const layoutSweeps = 12;
/** Beyond this many, long edges go straight to their ends. */
const mostBends = 20000;

/** @param {number[][]} sources for each node, those that it reads, which come before it */
function layersOf(sources) {
    const layers = sources.map(() => 0);
    const readers = sources.map(() => /** @type {number[]} */ ([]));
    sources.forEach((own, node) => {
        for (const source of own) {
            layers[node] = Math.max(layers[node], layers[source] + 1);
            readers[source].push(node);
        }
    });
    // A node with no more edges in than out shortens them by moving down to its first reader.
    for (let node = sources.length - 1; node >= 0; --node)
        if (readers[node].length >= Math.max(sources[node].length, 1))
            layers[node] = Math.min(...readers[node].map((reader) => layers[reader])) - 1;
    return layers;
}

/**
 * Puts a layer's stops as near to where they want to be as their order and breadths allow: runs that would overlap
 * are pooled, and share the mean of their wishes.
 * @param {Stop[]} stops @param {(stop: Stop) => number} wish @param {number} gap
 */
function settle(stops, wish, gap) {
    /** @type {{total: number, count: number}[]} */
    const pools = [];
    let edge = 0;
    const packed = stops.map(({ breadth }) => (edge += breadth + gap) - gap - breadth / 2);
    stops.forEach((stop, i) => {
        let pool = { total: wish(stop) - packed[i], count: 1 };
        for (let last; (last = pools.at(-1)) && last.total / last.count > pool.total / pool.count; pools.pop())
            pool = { total: last.total + pool.total, count: last.count + pool.count };
        pools.push(pool);
    });
    const shifts = pools.flatMap(({ total, count }) => Array.from({ length: count }, () => total / count));
    stops.forEach((stop, i) => (stop.across = packed[i] + shifts[i]));
}

/** @param {Stop} stop @param {Stop[]} others */
const centreOf = (stop, others) =>
    others.length === 0 ? stop.across : others.reduce((sum, { across }) => sum + across, 0) / others.length;

/**
 * @param {number[][]} sources for each node, those that it reads, which come before it
 * @param {number[]} breadths @param {number} gap
 * @returns {{nodes: Stop[], edges: {from: number, to: number, stops: Stop[]}[], breadth: number}}
 */
export function layOut(sources, breadths, gap) {
    /** @type {Stop[][]} */
    const layers = [];
    /** @param {number} layer @param {number} breadth */
    const addStop = (layer, breadth) => {
        /** @type {Stop} */
        const stop = { layer, breadth, across: 0, before: [], after: [] };
        (layers[layer] ??= []).push(stop);
        return stop;
    };
    /** @param {Stop} from @param {Stop} to */
    const join = (from, to) => {
        from.after.push(to);
        to.before.push(from);
        return to;
    };

    const nodes = layersOf(sources).map((layer, node) => addStop(layer, breadths[node]));
    const trunks = nodes.map((node) => [node]);
    let bends = 0;
    const edges = sources.flatMap((own, to) =>
        own.map((from) => {
            const [trunk, length] = [trunks[from], nodes[to].layer - nodes[from].layer];
            while (trunk.length < length && ++bends < mostBends)
                trunk.push(join(trunk[trunk.length - 1], addStop(nodes[from].layer + trunk.length, 0)));
            const stops = trunk.slice(0, length);
            return { from, to, stops: [...stops, join(stops[stops.length - 1], nodes[to])] };
        }),
    );

    const used = layers.filter(Boolean);
    for (const stops of used) settle(stops, () => 0, gap);
    for (let sweep = 0; sweep <= layoutSweeps; ++sweep) {
        const isDown = sweep % 2 === 0;
        for (const stops of isDown ? used : used.toReversed()) {
            const wishes = new Map(stops.map((stop) => [stop, centreOf(stop, isDown ? stop.before : stop.after)]));
            const wish = (/** @type {Stop} */ stop) => wishes.get(stop) ?? 0;
            settle(
                stops.sort((a, b) => wish(a) - wish(b)),
                wish,
                gap,
            );
        }
    }
    for (let sweep = 0; sweep < layoutSweeps; ++sweep)
        for (const stops of used) settle(stops, (stop) => centreOf(stop, [...stop.before, ...stop.after]), gap);

    const all = used.flat();
    const start = all.reduce((least, stop) => Math.min(least, stop.across - stop.breadth / 2), Infinity);
    for (const stop of all) stop.across -= start;
    return { nodes, edges, breadth: all.reduce((most, stop) => Math.max(most, stop.across + stop.breadth / 2), 0) };
}
