// The metrics, and what each stack, function and site costs within the filter.
import { addZoneTimes, chosenThreads } from "./calls.js";
import { placeOf } from "./data.js";
import { obtain } from "./dom.js";
import { showBytes, showCount, showTime } from "./format.js";
import { hasRange, isNarrowed } from "./state.js";

/** @import { Place, Sheet } from "./data.js" */
/** @import { Format } from "./format.js" */
/** @import { Filter } from "./state.js" */

/** @type {Record<string, {title: string, format: Format, isOfHeap?: boolean}>} */
export const METRICS = {
    cpu: { title: "CPU time", format: showTime },
    allocations: { title: "Allocations", format: showCount, isOfHeap: true },
    "allocated-bytes": { title: "Allocated", format: showBytes, isOfHeap: true },
    "peak-bytes": { title: "Peak heap", format: showBytes, isOfHeap: true },
    "unfreed-bytes": { title: "Unfreed", format: showBytes, isOfHeap: true },
    "leaked-bytes": { title: "Leaked", format: showBytes, isOfHeap: true },
    "lock-wait": { title: "Lock waits", format: showTime },
    "zone-time": { title: "Zone time", format: showTime },
    "wait-time": { title: "Blocking calls", format: showTime },
};

/** Those that all the sheets have. @param {Sheet[]} sheets */
export const metricsOf = (...sheets) =>
    Object.keys(METRICS).filter((metric) => sheets.every((sheet) => sheet.facts.metrics.includes(metric)));

/** @param {Sheet} sheet @param {string} metric @returns {Format} */
export function formatOf(sheet, metric) {
    const { format, isOfHeap } = METRICS[metric];
    return isOfHeap && sheet.facts.is_estimate ? (value) => `~${format(value)}` : format;
}

/** @param {Sheet} sheet @param {Filter} filter */
export const chosenProcess = (sheet, filter) => filter.process || (sheet.threads[filter.thread]?.process ?? 0);

/** In what way the metric does not follow the filter, or "". @param {Sheet} sheet @param {string} metric @param {Filter} filter */
export function caveatOf(sheet, metric, filter) {
    const isHeld = ["peak-bytes", "leaked-bytes", "unfreed-bytes"].includes(metric);
    if (metric === "wait-time" && isNarrowed(filter)) return "of the whole recording";
    if (metric === "zone-time" && isNarrowed(filter) && sheet.facts.min_zone)
        return "without calls below --min-zone, whose time counts for the zones around them";
    if (metric === "lock-wait" && hasRange(filter)) return "of those that ended in the range";
    if (metric === "peak-bytes" && sheet.processes.size > 1 && !chosenProcess(sheet, filter))
        return `of the largest process${hasRange(filter) ? " in the whole run" : ""}`;
    if (isHeld && hasRange(filter)) return metric === "unfreed-bytes" ? "at the range's end" : "of the whole run";
    return isHeld && filter.thread ? "of the whole process" : "";
}

/** @param {Sheet} sheet @param {Filter} filter @param {Float64Array} values @param {Float64Array} sums */
function addCells(sheet, filter, values, sums) {
    const { start, thread, node, size } = sheet.cells;
    const isChosen = chosenThreads(sheet, filter);
    for (let i = 0; i < size; i++)
        if (values[i] && start[i] >= filter.from && start[i] < filter.to && isChosen[thread[i]])
            sums[node[i]] += values[i];
}

/** @param {Sheet} sheet @param {Filter} filter @param {Float64Array} sums */
function addUnfreed(sheet, filter, sums) {
    const only = chosenProcess(sheet, filter);
    const threads = sheet.threads.map((thread) => {
        const hasEnded = (sheet.processes.get(thread.process)?.end_ns ?? 0) < filter.from;
        return hasEnded ? { ...thread, process: 0 } : thread;
    });
    addCells({ ...sheet, threads }, { process: only, thread: 0, from: 0, to: filter.to }, sheet.cells.live, sums);
}

/** @param {Sheet} sheet @param {number} process @param {Float64Array} values @param {Float64Array} sums */
function addHoldings({ holdings }, process, values, sums) {
    for (let i = 0; i < holdings.size; i++)
        if (!process || holdings.process[i] === process) sums[holdings.node[i]] += values[i];
}

/** Each node's own share. @param {Sheet} sheet @param {string} metric @param {Filter} filter */
export function selfCosts(sheet, metric, filter) {
    const { cells, holdings } = sheet;
    const sums = new Float64Array(sheet.nodes.size),
        process = chosenProcess(sheet, filter);
    const flow = {
        cpu: cells.cpu,
        allocations: cells.allocations,
        "allocated-bytes": cells.bytes,
        "lock-wait": cells.wait,
    }[metric];
    const times = metric === "wait-time" ? sheet.waitTimes : sheet.zoneTimes;
    if (flow) addCells(sheet, filter, flow, sums);
    else if (metric === "unfreed-bytes") addUnfreed(sheet, filter, sums);
    else if (metric === "peak-bytes") addHoldings(sheet, process || sheet.facts.peak_process, holdings.peak, sums);
    else if (metric === "leaked-bytes") addHoldings(sheet, process, holdings.leaked, sums);
    else if (metric === "zone-time" && isNarrowed(filter)) addZoneTimes(sheet, filter, sums);
    else times.node.forEach((node, i) => (sums[node] += times.time[i]));
    return sums;
}

/** @param {Float64Array} values */
export const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);

/** With all that each node calls. @param {Sheet} sheet @param {Float64Array} self */
export function totalCosts({ nodes }, self) {
    const totals = self.slice();
    for (let node = nodes.size - 1; node > 0; node--) totals[nodes.parent[node]] += totals[node];
    return totals;
}

/** `place` is the one with the most of `self`. @typedef {{place: Place, self: number, total: number, most: number}} Cost */

/**
 * Groups the nodes. A stack that passes through a group several times counts once.
 * @param {Sheet} sheet @param {Float64Array} self @param {(place: Place) => string} keyOf
 */
export function costsBy(sheet, self, keyOf) {
    const totals = totalCosts(sheet, self),
        { parent, place, size } = sheet.nodes;
    /** @type {Map<string, Cost>} */
    const groups = new Map();
    const groupOf = sheet.places.map((each) =>
        obtain(groups, keyOf(each), () => ({ place: each, self: 0, total: 0, most: 0 })),
    );
    const ofPlace = new Float64Array(sheet.places.length);
    for (let node = 1; node < size; node++) {
        if (!totals[node]) continue;
        const group = groupOf[place[node]];
        let outer = parent[node];
        while (outer && groupOf[place[outer]] !== group) outer = parent[outer];
        group.total += outer ? 0 : totals[node];
        group.self += self[node];
        ofPlace[place[node]] += self[node];
        if (ofPlace[place[node]] > group.most)
            Object.assign(group, { most: ofPlace[place[node]], place: placeOf(sheet, node) });
    }
    return [...groups.values()].filter((group) => group.total > 0);
}

/** @param {Sheet} sheet @param {Float64Array} self */
export const costsByFunction = (sheet, self) => costsBy(sheet, self, (place) => `${place.module}\n${place.name}`);

/** A site is the line that asked for the memory; `node` is its heaviest stack. @typedef {{place: Place, node: number, value: number}} Site */

/** The heaviest first. @param {Sheet} sheet @param {Float64Array} self */
export function costsBySite(sheet, self) {
    /** @type {Map<number, Site>} */
    const sites = new Map();
    self.forEach((value, node) => {
        if (!value) return;
        const id = sheet.nodes.site[node];
        const site = obtain(sites, id, () => ({ place: sheet.places[id], node, value: 0 }));
        site.value += value;
        if (value > self[site.node]) site.node = node;
    });
    return [...sites.values()].sort((a, b) => b.value - a.value);
}
