// A page's recording against the compiled code: its trace on the CPU, and the simulator's counters for CUDA.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Playback } from "../../compiler/tools/explain/page/playback.js";
import { forEachEvent, readsOf, Recording, tags } from "../../compiler/tools/explain/page/recording.js";
import { dataOf, hlsc, makePage, scratch, scratchFile, tutorial } from "./pages.js";

const recordingOf = (...words) => new Recording(dataOf(makePage(...words)).algorithms[0].replay);

function noise(width, height, channels) {
    const samples = Array.from({ length: width * height * channels }, (_, i) => (i * i * 31 + i * 7) % 251);
    return scratchFile(
        `${width}x${height}x${channels}.pnm`,
        `P${channels === 1 ? 2 : 3} ${width} ${height} 255\n${samples.join(" ")}\n`,
    );
}

/** Each store, after the points that were loaded for it. */
function recordedSteps(recording) {
    const steps = [];
    forEachEvent(recording.replay.events, (event) => {
        if (event[0] === tags.store)
            steps.push({
                store: recording.nameOf(event[2]),
                loads: readsOf(event)
                    .map((point) => recording.nameOf(point))
                    .sort(),
            });
    });
    return steps;
}

function tracedSteps(...words) {
    const steps = [];
    const loads = [];
    for (const [, kind, point] of hlsc("run", ...words, `dst=${scratch}/dst.npy`, "-trace").matchAll(
        /^(load|store) (.*) = /gm,
    )) {
        // The page has short names for stages.
        const name = point.replace(/\.stage\([^ ]*, \w+, (\w+)\)/g, ".$1");
        if (kind === "load") loads.push(name);
        else steps.push({ store: name, loads: loads.splice(0).sort() });
    }
    return steps;
}

for (const schedule of ["inlined", "whole", "tiled", "sliding"])
    test(`the ${schedule} schedule stores in the order of its trace, after the same loads`, () => {
        const words = [
            "examples/tutorial.hls",
            "-schedule",
            schedule,
            `src=${noise(21, 10, 1)}`,
            "-region",
            "dst=0..21,0..10",
        ];
        const traced = tracedSteps(...words);
        assert.ok(traced.length >= 210);
        assert.deepEqual(recordedSteps(recordingOf(...words)), traced);
    });

// Lanes and tasks report in an order of their own. The histogram's coordinates come from its data.
for (const [file, channels, region, ...options] of [
    ["tutorial", 1, "0..37,0..35", "-schedule", "strips"],
    ["blur", 1, "0..35,0..33"],
    ["unsharp", 3, "0..37,0..12,0..3"],
    ["unsharp", 3, "0..37,0..12,0..3", "-schedule", "auto"],
    ["hist", 3, "0..37,0..35,0..3"],
    ["transpose", 1, "0..35,0..37"],
    ["undistort", 3, "0..37,0..35,0..3", "-exact"],
])
    test(`${[file, ...options].join(" ")} stores each point as often as its trace, and loads the same points`, () => {
        const words = [
            `examples/${file}.hls`,
            ...options,
            `src=${noise(37, 35, channels)}`,
            "-region",
            `dst=${region}`,
        ];
        const summary = (steps) => [
            steps.map(({ store }) => store).sort(),
            [...new Set(steps.flatMap(({ loads }) => loads))].sort(),
        ];
        const traced = summary(tracedSteps(...words));
        assert.ok(traced[0].length > 1000);
        assert.deepEqual(summary(recordedSteps(recordingOf(...words))), traced);
    });

for (const schedule of ["blocks", "staged"])
    test(`the ${schedule} kernel moves the bytes that the simulator counts`, () => {
        const words = tutorial(schedule);
        const [, read, written] = /^ +(\d+) +(\d+) [^\n]*\n$/
            .exec(hlsc("explain", ...words, "-simulate").match(/[^\n]*\n$/)[0])
            .map(Number);
        const steps = recordedSteps(recordingOf(...words));
        assert.equal(4 * steps.filter(({ store }) => store.startsWith("dst(")).length, written);
        assert.equal(4 * steps.flatMap(({ loads }) => loads).filter((load) => load.startsWith("src(")).length, read);
    });

for (const [file, target] of [
    ["blur", "cpu"],
    ["harris", "cpu"],
    ["sgemm", "cpu"],
    ["harris", "cuda"],
    ["hist", "cuda"],
    ["sgemm", "cuda"],
])
    test(`${file} on ${target} reads only what is in storage, and ends with only its output there`, () => {
        const region = file === "sgemm" ? ["-region", "dst=0..20,0..12", "-region", "a=0..50,0..12"] : [];
        const recording = recordingOf(`examples/${file}.hls`, "-target", target, ...region);
        assert.ok(recording.replay.isWhole);
        for (const tasksAtOnce of [true, false]) {
            const playback = new Playback(recording, tasksAtOnce);
            assert.ok(playback.steps.length > 1);
            playback.steps.forEach(({ stores }, position) => {
                playback.seek(position);
                const lost = stores
                    .flatMap(({ event }) => readsOf(event))
                    .find((point) => !recording.funcOf[point].isInput && !playback.points.isHeld[point]);
                if (lost !== undefined) assert.fail(`step ${position} reads ${recording.nameOf(lost)}`);
            });
            playback.seek(Infinity);
            for (const { id, name, points } of recording.funcs.values())
                assert.equal(playback.totals[id].held, name === "dst" ? points.length : 0, name);
        }
    });
