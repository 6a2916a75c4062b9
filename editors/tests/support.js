import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout } from "node:timers/promises";

export const root = path.resolve(import.meta.dirname, "../..");
export const inRoot = (file) => path.resolve(root, file);
export const read = (file) => readFileSync(inRoot(file), "utf8");

export const scratch = mkdtempSync(path.join(tmpdir(), "hls-editors-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

/** The editors get a home of their own, so that they neither read nor change the user's. */
export const env = { ...process.env, HOME: scratch, LC_ALL: "C.UTF-8" };
for (const kind of ["CONFIG", "CACHE", "DATA", "STATE"]) env[`XDG_${kind}_HOME`] = path.join(scratch, kind);

export function write(name, text, options) {
    const file = path.resolve(scratch, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, options);
    return file;
}

export function attempt(program, words, options) {
    const result = spawnSync(program, words, { cwd: scratch, env, encoding: "utf8", timeout: 60000, ...options });
    assert.ifError(result.error);
    return result;
}

export function run(program, words, options) {
    const { status, stdout, stderr } = attempt(program, words, options);
    assert.equal(status, 0, `${program} failed:\n${stdout}${stderr}`);
    return stdout;
}

export const filesInGit = (...patterns) =>
    run("git", ["ls-files", "-z", ...patterns], { cwd: root, env: process.env })
        .split("\0")
        .slice(0, -1);

/** Repeats the assertions until they hold. */
export async function eventually(assertions) {
    for (const deadline = Date.now() + 15000; ; await setTimeout(25)) {
        try {
            return assertions();
        } catch (error) {
            if (Date.now() > deadline) throw error;
        }
    }
}
