// Making elements. Strings only ever become text nodes and attributes' values, so markup in them stays text.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    element.append(...children);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
    return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
    return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} label @param {() => void} action @param {Attributes} attributes */
export function button(label, action, attributes = {}) {
    const element = html("button", { type: "button", ...attributes }, label);
    element.addEventListener("click", action);
    return element;
}

/** @param {string} label @param {boolean} isOn @param {(isOn: boolean) => void} action */
export function checkbox(label, isOn, action) {
    const input = html("input", { type: "checkbox" });
    input.checked = isOn;
    input.addEventListener("change", () => action(input.checked));
    return html("label", {}, input, label);
}

/** @param {string} label @param {string[]} choices @param {number} chosen @param {(index: number) => void} action */
export function menu(label, choices, chosen, action) {
    const select = html("select", { "aria-label": label }, ...choices.map((choice) => html("option", {}, choice)));
    select.selectedIndex = chosen;
    select.addEventListener("change", () => action(select.selectedIndex));
    return html("label", {}, label, select);
}

/** @param {string} id @param {string} title @param {(Node | string)[]} children */
export function section(id, title, ...children) {
    return html("section", { id }, html("h2", {}, title), ...children);
}

/** @param {[string, string][]} keys a class that gives a colour, and what that means */
export function legend(keys) {
    const items = keys.map(([name, meaning]) => html("li", {}, html("i", { class: `swatch ${name}` }), meaning));
    return html("ul", { class: "legend" }, ...items);
}

/**
 * Makes elements act as buttons that share one stop of the tab key. The arrow keys move between them.
 * @param {(HTMLElement | SVGElement)[]} elements
 */
export function arrowGroup(elements) {
    let current = elements[0];
    elements.forEach((element, i) => {
        element.setAttribute("role", "button");
        element.tabIndex = i === 0 ? 0 : -1;
        element.addEventListener("focus", () => {
            current.tabIndex = -1;
            current = element;
            current.tabIndex = 0;
        });
        element.addEventListener("keydown", (event) => {
            const { key } = /** @type {KeyboardEvent} */ (event);
            const next = {
                ArrowDown: i + 1,
                ArrowRight: i + 1,
                ArrowUp: i - 1,
                ArrowLeft: i - 1,
                Home: 0,
                End: elements.length - 1,
            }[key];
            if (next !== undefined) elements[next]?.focus();
            else if (key === "Enter" || key === " ") element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
            else return;
            event.preventDefault();
        });
    });
}

/**
 * Scrolls the pane, and never the page, to show as many of the elements as fit with the first.
 * @param {HTMLElement} pane @param {Element[]} elements
 */
export function reveal(pane, elements) {
    if (elements.length === 0) return;
    const margin = 28;
    const view = pane.getBoundingClientRect();
    let { top, bottom } = elements[0].getBoundingClientRect();
    for (const element of elements) {
        const box = element.getBoundingClientRect();
        if (Math.max(bottom, box.bottom) - Math.min(top, box.top) > view.height - 2 * margin) continue;
        [top, bottom] = [Math.min(top, box.top), Math.max(bottom, box.bottom)];
    }
    if (top < view.top + margin || bottom > view.bottom) pane.scrollTop += (top + bottom - view.top - view.bottom) / 2;
}

/** @param {number} count */
export const numeral = (count) => count.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;
