// What is shown, which lives in the URL's fragment so that it can be passed on and gone back to.

/** @typedef {Record<string, string | number | undefined>} Changes */

const current = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
export const setting = (key) => current().get(key) ?? "";

/** @param {string} key @param {number} usual */
export const numberSetting = (key, usual) => (setting(key) && Number.isFinite(+setting(key)) ? +setting(key) : usual);

/** An empty value removes its key. @param {Changes} changes */
export function linkTo(changes) {
    const settings = current();
    for (const [key, value] of Object.entries(changes)) {
        if (value === undefined || value === "") settings.delete(key);
        else settings.set(key, String(value));
    }
    return `#${settings}`;
}

/** @param {Changes} changes @param {boolean} isStep whether Back should undo it */
export function change(changes, isStep = true) {
    history[isStep ? "pushState" : "replaceState"](null, "", linkTo(changes));
    dispatchEvent(new PopStateEvent("popstate"));
}

/** What belongs to one view goes with it. @param {string} view @param {Changes} changes */
export const linkToView = (view, changes = {}) => linkTo({ view, sort: "", rows: "", row: "", zoom: "", ...changes });

/** A process and a thread of 0 are all of them. @typedef {{process: number, thread: number, from: number, to: number}} Filter */

/** @type {Filter} */
export const EVERYTHING = { process: 0, thread: 0, from: 0, to: Infinity };

/**
 * A link may be from another capture. What this one lacks is ignored, since the controls would say "All" above zeros.
 * @param {import("./data.js").Sheet} sheet @returns {Filter}
 */
export function currentFilter({ processes, threads }) {
    const process = processes.get(numberSetting("process", 0))?.id ?? 0,
        thread = threads[numberSetting("thread", 0)];
    const hasThread = thread?.tid && [0, thread.process].includes(process);
    const from = Math.max(numberSetting("from", 0), 0),
        to = numberSetting("to", Infinity);
    return { ...EVERYTHING, process, thread: hasThread ? thread.id : 0, ...(from < to && { from, to }) };
}

/** @param {Filter} filter */
export const hasRange = (filter) => filter.from > 0 || filter.to < Infinity;

/** @param {Filter} filter */
export const isNarrowed = (filter) => hasRange(filter) || filter.process > 0 || filter.thread > 0;
