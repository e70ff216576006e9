// Makes elements. Texts only ever become text nodes and attribute values, so no name in a capture can be markup.

/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * A function is a listener, and a key that starts with a dot is a style.
 * @template {HTMLElement | SVGElement} T
 * @param {T} made @param {Attributes} attributes @param {Child[]} children
 */
function fill(made, attributes, children) {
    for (const [key, value] of Object.entries(attributes)) {
        if (typeof value === "function") made.addEventListener(key, value);
        else if (value === undefined || value === false) continue;
        else if (key.startsWith(".")) made.style.setProperty(key.slice(1), String(value));
        else made.setAttribute(key, String(value));
    }
    for (const child of children) if (child) made.append(child);
    return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
export function element(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children.flat());
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export function shape(tag, attributes, children = []) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text */
export const note = (text) => element("p", { class: "note" }, text);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} share */
export const percent = (share) => `${100 * share}%`;

/** An empty text hides it. @param {string} text @param {number} x @param {number} y */
export function showTip(text, x = 0, y = 0) {
    const tip = byId("tip");
    tip.hidden = !text;
    tip.textContent = text;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${y + 18 + tip.offsetHeight < innerHeight ? y + 18 : y - tip.offsetHeight - 24}px`;
}

/**
 * @param {string} label @param {string} value @param {string[][]} choices a value and its text
 * @param {(value: string) => void} choose
 */
export function chooser(label, value, choices, choose) {
    const options = choices.map(([key, text]) => element("option", { value: key, selected: key === value }, text));
    const change = (/** @type {{target: HTMLSelectElement}} */ event) => choose(event.target.value);
    return element("label", {}, label, element("select", { id: label.toLowerCase(), change }, options));
}

/**
 * @template Key, Value
 * @param {Map<Key, Value>} map @param {Key} key @param {() => Value} make
 */
export function obtain(map, key, make) {
    let value = map.get(key);
    if (value === undefined) map.set(key, (value = make()));
    return value;
}
