import type * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { reportUnusable, run } from "./compiler";
import { readSettings } from "./settings";

/** Keeps at most one `hlsc lsp` running. */
export class Server {
    private client: LanguageClient | undefined;
    private lastChange = Promise.resolve();

    constructor(private readonly log: vscode.LogOutputChannel) {}

    restart(): Promise<void> {
        return this.inTurn(async () => {
            await this.stopClient();
            await this.startClient();
        });
    }

    stop(): Promise<void> {
        return this.inTurn(() => this.stopClient());
    }

    /** Settings may change again while a server is starting. */
    private inTurn(change: () => Promise<void>): Promise<void> {
        this.lastChange = this.lastChange.then(change).catch((error: unknown) => {
            this.log.error(String(error));
        });
        return this.lastChange;
    }

    private async startClient(): Promise<void> {
        const { program, includePaths, defines } = readSettings();
        // The client's own report of a missing program is a series of messages about its connection.
        const outcome = await run(program, ["-version"]);
        if (outcome.kind !== "done") {
            void reportUnusable(program, outcome.kind === "unusable" ? outcome.reason : "failed to give its version");
            return;
        }
        this.client = new LanguageClient(
            "hlsc",
            "hlsc",
            { command: program, args: ["lsp"] },
            {
                documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "hls" })),
                initializationOptions: { includePaths, defines },
                outputChannel: this.log,
            },
        );
        await this.client.start();
    }

    private async stopClient(): Promise<void> {
        const client = this.client;
        this.client = undefined;
        await client?.dispose().catch((error: unknown) => {
            this.log.warn(String(error));
        });
    }
}
