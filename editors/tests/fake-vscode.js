// Enough of the module `vscode` for the extension and its language client. It records what a user would see.
import { pathToFileURL } from "node:url";

/** Can be called, constructed and extended, and has every member. */
function anything() {
    const members = { then: undefined };
    return new Proxy(function () {}, {
        get(target, name) {
            if (name in target || typeof name === "symbol") return target[name];
            return name in members ? members[name] : (members[name] = anything());
        },
        apply: () => ({ dispose() {} }),
    });
}

const withTheRest = (known, rest = anything()) =>
    new Proxy(known, { get: (target, name) => (name in target ? target[name] : rest[name]) });

class EventEmitter {
    listeners = new Set();
    event = (listener) => {
        this.listeners.add(listener);
        return { dispose: () => this.listeners.delete(listener) };
    };
    fire = (value) => Promise.all([...this.listeners].map((listener) => listener(value)));
    dispose() {}
}

export function fakeVscode(workspace, settings) {
    const seen = { errors: [], log: [], panels: [], commands: {} };
    const uri = { scheme: "file", fsPath: workspace, toString: () => pathToFileURL(workspace).href };
    const changes = new EventEmitter();
    const window = withTheRest({
        activeTextEditor: undefined,
        visibleTextEditors: [],
        tabGroups: withTheRest({ all: [] }),
        showErrorMessage: async (message) => void seen.errors.push(message),
        createOutputChannel: () => withTheRest({ error: (text) => seen.log.push(text) }),
        withProgress: (_, task) => task({}, anything()),
        createWebviewPanel: (_, title) => seen.panels[seen.panels.push(withTheRest({ title, webview: {} })) - 1],
    });
    const known = {
        __esModule: true,
        version: "1.91.0",
        env: { appName: "test", language: "en" },
        EventEmitter,
        window,
        commands: withTheRest({ registerCommand: (name, action) => void (seen.commands[name] = action) }),
        workspace: withTheRest({
            textDocuments: [],
            notebookDocuments: [],
            workspaceFolders: [{ name: "test", uri }],
            getConfiguration: () => ({ get: (name, otherwise) => settings[name] ?? otherwise }),
            onDidChangeConfiguration: changes.event,
        }),
    };

    function set(name, value) {
        settings[name] = value;
        return changes.fire({ affectsConfiguration: (section) => section === `hlsc.${name}` });
    }
    // The bundle copies the module's own properties, so the rest are given as its prototype.
    return { vscode: Object.setPrototypeOf(known, anything()), seen, set };
}
