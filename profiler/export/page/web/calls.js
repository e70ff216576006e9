// Zones and lock waits within the filter, from the timeline's spans.
import { SPAN, placeOf } from "./data.js";
import { obtain } from "./dom.js";

/** @import { Lock, Sheet, Zone } from "./data.js" */
/** @import { Filter } from "./state.js" */

/** @param {Sheet} sheet @param {Filter} filter */
export const chosenThreads = (sheet, filter) =>
    sheet.threads.map(
        ({ id, process }) => process > 0 && [0, process].includes(filter.process) && [0, id].includes(filter.thread),
    );

/**
 * A span that reaches past the range counts with its time inside. Merged calls are taken to be evenly spread.
 * @param {Sheet} sheet @param {Filter} filter @param {number} kind
 * @param {(subject: number, count: number, time: number) => void} take
 */
function eachSpan(sheet, filter, kind, take) {
    const { spans, tracks } = sheet;
    const isChosen = chosenThreads(sheet, filter);
    for (let i = 0; i < spans.size; i++) {
        if (spans.kind[i] !== kind || !isChosen[tracks[spans.owner[i]].thread]) continue;
        const start = spans.start[i],
            length = spans.length[i];
        const inside = Math.min(start + length, filter.to) - Math.max(start, filter.from);
        if (inside < 0 || (inside === 0 && length > 0)) continue;
        const share = length ? inside / length : 1;
        take(spans.subject[i], Math.max(1, spans.count[i] * share), spans.busy[i] * share);
    }
}

/** Self time, by node. @param {Sheet} sheet @param {Filter} filter @param {Float64Array} times */
export function addZoneTimes(sheet, filter, times) {
    eachSpan(sheet, filter, SPAN.zone, (node, _, time) => {
        times[node] += time;
        times[sheet.nodes.parent[node]] -= time;
    });
    times.forEach((time, node) => (times[node] = Math.max(time, 0)));
}

/** @param {Sheet} sheet @param {number} node */
function isInsideOwnZone({ nodes }, node) {
    let outer = nodes.parent[node];
    while (outer && nodes.place[outer] !== nodes.place[node]) outer = nodes.parent[outer];
    return outer > 0;
}

/**
 * Calls below --min-zone have no spans. Any zone may then have had more calls, and its self time is unknown.
 * @param {Sheet} sheet @param {Filter} filter @returns {Zone[]}
 */
export function zonesWithin(sheet, filter) {
    /** @type {Map<number, Zone & {self_ns: number}>} */
    const zones = new Map();
    const zoneOf = (/** @type {number} */ node) =>
        obtain(zones, sheet.nodes.place[node], () => ({ ...placeOf(sheet, node), count: 0, total_ns: 0, self_ns: 0 }));
    eachSpan(sheet, filter, SPAN.zone, (node, count, time) => {
        zoneOf(node).count += count;
        zoneOf(node).self_ns += time;
        zoneOf(node).total_ns += isInsideOwnZone(sheet, node) ? 0 : time;
        if (sheet.nodes.parent[node]) zoneOf(sheet.nodes.parent[node]).self_ns -= time;
    });
    const unknown = sheet.facts.min_zone
        ? { uncertain_count: Infinity, uncertain_total_ns: Infinity, self_ns: null }
        : {};
    return [...zones.values()].map((zone) => ({ ...zone, self_ns: Math.max(zone.self_ns, 0), ...unknown }));
}

/** @param {Sheet} sheet @param {Filter} filter */
export function locksWithin(sheet, filter) {
    /** @type {Map<number, Lock>} */
    const locks = new Map();
    eachSpan(sheet, filter, SPAN.wait, (name, count, time) => {
        const lock = obtain(locks, name, () => ({ name: sheet.texts[name], contentions: 0, wait_ns: 0 }));
        lock.contentions += count;
        lock.wait_ns += time;
    });
    return [...locks.values()];
}
