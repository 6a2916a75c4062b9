// The data in a page, as facts.cpp and replay.cpp write it.

/** A file's id, then the line and column of the start and of the end. They count from 1. */
export type Place = [number, number, number, number, number];

export interface Page {
    files: SourceFile[];
    algorithms: Algorithm[];
    /** A sentence for each thing that did not fit. */
    cuts: string[];
}

export interface SourceFile {
    id: number;
    path: string;
    text: string;
}

export interface Algorithm {
    name: string;
    heading: string;
    layouts: number;
    /** Producers first. */
    funcs: Func[];
    nest: NestItem[];
    entries: Entry[];
    directives: Directive[];
    /** The file that holds its automatic schedule. */
    listing: number | null;
    reports: string[];
    text: string;
    /** Or why there is none. */
    replay: Replay | string;
}

export interface Func {
    id: number;
    name: string;
    role: "input" | "func" | "output";
    dimensions: string[];
    /** For each, where it is written and the calls that led there. */
    definitions: Place[][];
    callees: number[];
}

export interface NestItem {
    word: string;
    text: string;
    inside: NestItem[];
    loop?: string;
    func?: number;
    definition?: number;
    allocates?: boolean;
}

export interface Entry {
    funcs: number[];
    heading: string;
    rows: [string, string][];
    memory?: "stack" | "heap" | "shared" | "register" | "device";
    isInKernel?: boolean;
}

export interface Directive {
    func: number;
    /** Whose loops it shapes. */
    definition?: number;
    loops: string[];
    places: Place[];
}

/** One small call, run one iteration after another. Points are numbered by their order in `points`. */
export interface Replay {
    call: string;
    /** Otherwise some outermost loops stop early. */
    isWhole: boolean;
    isBelowATile: boolean;
    funcs: Record<number, { name: string; dimensions: string[]; isInput: boolean }>;
    /** Each point's func, followed by its coordinates. */
    points: number[];
    /** What a store computes. */
    sites: { func: number; definition: number }[];
    /** A loop's site is that of its last store. */
    loops: { name: string; word: string; parent: number | null; site: number | null }[];
    events: ReplayEvent[];
}

export type ReplayEvent = LoopEvent | StoreEvent | LossEvent | CutEvent;
export type LoopEvent = [tag: 0, loop: number, ...iterations: Iteration[]];
export type Iteration = [value: number, ...events: ReplayEvent[]];
export type StoreEvent = [tag: 1, site: number, point: number, ...reads: number[]];
/** No storage holds these any more. */
export type LossEvent = [tag: 2, ...points: number[]];
/** The loop before it stopped early. */
export type CutEvent = [tag: 3];
