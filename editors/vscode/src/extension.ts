import * as vscode from "vscode";
import { explain } from "./explain";
import { Server } from "./server";
import { serverSettings } from "./settings";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
    const log = vscode.window.createOutputChannel("hlsc", { log: true });
    server = new Server(log);
    context.subscriptions.push(
        log,
        vscode.commands.registerCommand("hlsc.explainCpu", () => explain("cpu", log)),
        vscode.commands.registerCommand("hlsc.explainCuda", () => explain("cuda", log)),
        vscode.commands.registerCommand("hlsc.restart", () => server?.restart()),
        vscode.workspace.onDidChangeConfiguration(async (change) => {
            if (serverSettings.some((name) => change.affectsConfiguration(name))) await server?.restart();
        }),
    );
    await server.restart();
}

export async function deactivate(): Promise<void> {
    await server?.stop();
}
