import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { type Outcome, reportUnusable, run } from "./compiler";
import { readSettings, type Settings } from "./settings";

type Target = "cpu" | "cuda";

/** By target and file, so that explaining again replaces the page. */
const panels = new Map<string, vscode.WebviewPanel>();

/** VS Code gives a webview a style sheet, which would put a box behind each line of the page's source. */
const withoutDefaultStyles = '<script>document.getElementById("_defaultStyles")?.remove();</script>';

function show(file: string, target: Target, page: string): void {
    const key = `${target} ${file}`;
    let panel = panels.get(key);
    if (panel === undefined) {
        panel = vscode.window.createWebviewPanel(
            "hlsc.explain",
            `${path.basename(file)} for ${target}`,
            { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
            { enableScripts: true, enableFindWidget: true, retainContextWhenHidden: true, localResourceRoots: [] },
        );
        panel.onDidDispose(() => panels.delete(key));
        panels.set(key, panel);
    }
    panel.webview.html = page + withoutDefaultStyles;
    panel.reveal(undefined, true);
}

function writePage(settings: Settings, file: string, target: Target, page: string): Thenable<Outcome> {
    const words = [
        ...["explain", file, "-target", target, "-html", page],
        ...settings.includePaths.flatMap((folder) => ["-I", folder]),
        ...Object.entries(settings.defines).flatMap(([name, value]) => ["-D", `${name}=${value}`]),
        ...settings.explainArguments,
    ];
    const options = { location: vscode.ProgressLocation.Notification, title: "hlsc explain", cancellable: true };
    return vscode.window.withProgress(options, (_, cancellation) => {
        const controller = new AbortController();
        cancellation.onCancellationRequested(() => {
            controller.abort();
        });
        return run(settings.program, words, controller.signal);
    });
}

async function reportFailure(errors: string, log: vscode.LogOutputChannel): Promise<void> {
    log.error(errors);
    const first = errors.split("\n").find((line) => line.includes("error: ")) ?? errors;
    // A notification would turn `[text](target)` in a file's name or text into a link.
    const message = `hlsc explain failed: ${first.replaceAll("](", "] (")}`;
    if (await vscode.window.showErrorMessage(message, "Show Output")) log.show();
}

/** Shows the page of `hlsc explain` beside the current file. */
export async function explain(target: Target, log: vscode.LogOutputChannel): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (document?.languageId !== "hls" || document.uri.scheme !== "file") {
        void vscode.window.showErrorMessage("To explain a schedule, open a .hls file that has been saved.");
        return;
    }
    if (document.isDirty && !(await document.save())) return;

    const settings = readSettings();
    const folder = await mkdtemp(path.join(tmpdir(), "hlsc-explain-"));
    try {
        const page = path.join(folder, "page.html");
        const outcome = await writePage(settings, document.uri.fsPath, target, page);
        if (outcome.kind === "done") show(document.uri.fsPath, target, await readFile(page, "utf8"));
        else if (outcome.kind === "unusable") void reportUnusable(settings.program, outcome.reason);
        else if (outcome.kind === "failed") void reportFailure(outcome.errors, log);
    } finally {
        await rm(folder, { recursive: true, force: true });
    }
}
