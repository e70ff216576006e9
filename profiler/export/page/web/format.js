// Numbers and names for people, as the terminal's views have them.

/** @typedef {(value: number) => string} Format */

/** @type {Format} */
export const showCount = (count) => Math.round(count).toLocaleString("en-US");

/** @param {number} value @param {number} base @param {string[]} units */
function scaled(value, base, units) {
    let unit = 0;
    for (; Math.abs(value) >= base - 0.5 && unit < units.length - 1; unit++) value /= base;
    const size = Math.abs(value);
    return `${value.toFixed(unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @type {Format} */
export const showBytes = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

/** @type {Format} */
export const showTime = (nanoseconds) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} part @param {number} whole */
export const showShare = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @param {number} count @param {string} noun */
export const counted = (count, noun, ending = "s") => `${showCount(count)} ${noun}${count === 1 ? "" : ending}`;

/** @param {string} path */
export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {{file: string | null, line: number | null, module?: string | null}} place */
export const showPlace = ({ file, line, module }) =>
    file ? fileName(file) + (line ? `:${line}` : "") : fileName(module ?? "");

/** @param {string} text */
export function hashOf(text) {
    let hash = 0;
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
    return hash >>> 8;
}

/** Text is legible on it, in light and in dark. @param {number} hue */
export const tint = (hue, saturation = 62) => `hsl(${hue} ${saturation}% var(--shade))`;
