import { homedir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";

export interface Settings {
    /** A bare name to look for on the PATH, or an absolute path. */
    program: string;
    includePaths: string[];
    defines: Record<string, string>;
    explainArguments: string[];
}

/** The settings that the language server is started with. */
export const serverSettings = ["hlsc.path", "hlsc.includePaths", "hlsc.defines"];

function absolute(written: string): string {
    const workspace = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
    const expanded = written.replace(/^~(?=$|[\\/])/, homedir).replace("${workspaceFolder}", () => workspace);
    return path.resolve(workspace, expanded);
}

export function readSettings(): Settings {
    const section = vscode.workspace.getConfiguration("hlsc");
    const program = section.get("path", "").trim() || "hlsc";
    // settings.json may hold `7` in spite of the schema.
    const defines = Object.entries(section.get<Record<string, string | number | boolean>>("defines", {}));
    return {
        program: path.basename(program) === program ? program : absolute(program),
        includePaths: section.get<string[]>("includePaths", []).map(absolute),
        defines: Object.fromEntries(defines.map(([name, value]) => [name, String(value)])),
        explainArguments: section.get<string[]>("explainArguments", []),
    };
}
