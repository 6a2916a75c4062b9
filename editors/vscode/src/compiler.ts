import { execFile } from "node:child_process";
import * as vscode from "vscode";

export type Outcome =
    | { kind: "done" }
    | { kind: "cancelled" }
    | { kind: "failed"; errors: string }
    | { kind: "unusable"; reason: string };

/** Runs hlsc to its end, with no shell. */
export function run(program: string, words: string[], signal?: AbortSignal): Promise<Outcome> {
    return new Promise((resolve) => {
        execFile(program, words, { signal, maxBuffer: Infinity }, (error, _, errors) => {
            if (error === null) resolve({ kind: "done" });
            else if (signal?.aborted) resolve({ kind: "cancelled" });
            else if (error.code === "ENOENT") resolve({ kind: "unusable", reason: "was not found" });
            else if (typeof error.code === "string")
                resolve({ kind: "unusable", reason: `cannot run (${error.code})` });
            else resolve({ kind: "failed", errors: errors || error.message });
        });
    });
}

export async function reportUnusable(program: string, reason: string): Promise<void> {
    const message = `The compiler "${program}" ${reason}. Put hlsc on the PATH, or set hlsc.path to where it is.`;
    if (await vscode.window.showErrorMessage(message, "Open Settings"))
        await vscode.commands.executeCommand("workbench.action.openSettings", "hlsc.path");
}
