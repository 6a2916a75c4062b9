// Making pages, and opening them in a browser that has no network.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const scratch = mkdtempSync(join(tmpdir(), "hlsc-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let pages = 0;

export const hlsc = (...words) =>
    execFileSync(process.env.HLSC, words, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });

export function scratchFile(name, contents) {
    writeFileSync(join(scratch, name), contents);
    return join(scratch, name);
}

/** Returns the page's path. */
export function makePage(...words) {
    const path = join(scratch, `${++pages}.html`);
    hlsc("explain", ...words, "-html", path);
    return path;
}

/** The arguments for one of the tutorial's schedules, on the region of its pictures. */
export function tutorial(schedule) {
    const isOnGpu = ["blocks", "staged"].includes(schedule);
    const rest = isOnGpu
        ? ["-target", "cuda", "-region", "dst=0..96,0..24"]
        : ["-arch", "x86-64-v3", "-region", "dst=0..24,0..16"];
    return ["examples/tutorial.hls", "-schedule", schedule, ...rest];
}

export const dataOf = (path) =>
    JSON.parse(/<script id="data"[^>]*>(.*?)<\/script>/s.exec(readFileSync(path, "utf8"))[1]);

export const launch = () => chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });

/** Runs `action` on the page, and then fails if it has logged anything or asked for anything. */
export async function visit(browser, path, action, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, reducedMotion: "reduce", ...options });
    const url = pathToFileURL(path).href;
    const faults = [];
    page.setDefaultTimeout(10000);
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    await page.route(
        (requested) => requested.href !== url,
        (route) => {
            faults.push(`requested ${route.request().url()}`);
            return route.abort();
        },
    );
    try {
        await page.goto(url);
        await action(page);
    } finally {
        await page.close();
        assert.deepEqual(faults, []);
    }
}

/** Moves the animation's slider to a step, or to its end. */
export async function scrub(page, step) {
    const slider = page.getByRole("slider");
    await slider.fill(String(step ?? (await slider.getAttribute("max"))));
}
