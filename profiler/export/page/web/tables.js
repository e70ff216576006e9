// The views that are tables: functions, leaks, zones, locks and processes.
import { locksWithin, zonesWithin } from "./calls.js";
import { costsByFunction, costsBySite, formatOf, selfCosts, sumOf } from "./costs.js";
import { placeOf, processLabel } from "./data.js";
import { element, note, obtain, shape } from "./dom.js";
import { caveatNote, chosenMetric, metricChooser, searchBox } from "./filters.js";
import { counted, showBytes, showCount, showShare, showTime, tint } from "./format.js";
import { isNarrowed, linkTo, linkToView, setting } from "./state.js";
import { placeColumns, plainTable, sortableTable } from "./table.js";

/** @import { Cost, Site } from "./costs.js" */
/** @import { Lock, Party, Place, Process, Sheet, Zone } from "./data.js" */
/** @import { Filter } from "./state.js" */
/** @import { Column } from "./table.js" */

/** @param {Sheet} sheet @param {string} metric @param {number} whole @returns {Column<Cost>[]} */
export function functionColumns(sheet, metric, whole) {
    const format = formatOf(sheet, metric);
    return [
        { title: "Self", value: (row) => row.self, format },
        { title: "Share", value: (row) => row.self, format: (value) => showShare(value, whole), whole },
        { title: "Total", value: (row) => row.total, format, whole },
        ...placeColumns(sheet, metric, "Function", (/** @type {Cost} */ row) => row.place),
    ];
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function functionsView([sheet], filter) {
    const metric = chosenMetric([sheet]),
        self = selfCosts(sheet, metric, filter),
        search = setting("search").toLowerCase();
    const rows = costsByFunction(sheet, self).filter(({ place }) => place.name.toLowerCase().includes(search));
    return [
        element("div", { class: "controls" }, metricChooser([sheet]), searchBox()),
        caveatNote(sheet, metric, filter),
        ...sortableTable(functionColumns(sheet, metric, sumOf(self)), rows, "Self"),
    ];
}

/** @typedef {{callers: Place[], value: number}} CallPath */

const CALLER_DEPTH = 3;

/** The stacks of each site, from its callers outwards. @param {Sheet} sheet @param {Float64Array} self */
function pathsBySite(sheet, self) {
    /** @type {Map<Place, CallPath[]>} */
    const paths = new Map();
    self.forEach((value, node) => {
        if (!value) return;
        const site = sheet.places[sheet.nodes.site[node]],
            stack = [];
        for (let outer = node; outer; outer = sheet.nodes.parent[outer]) stack.push(placeOf(sheet, outer));
        const at = stack.findIndex(({ name, line }) => name === site.name && line === site.line);
        obtain(paths, site, () => []).push({ callers: stack.slice(at + 1).filter((each) => each.isCaller), value });
    });
    return paths;
}

/** Those that all the paths share, and then the share of each where they differ. @param {CallPath[]} paths */
function callersOf(paths) {
    const parts = [];
    for (let depth = 0; depth < CALLER_DEPTH; depth++) {
        /** @type {Map<string, {name: string | undefined, value: number}>} */
        const shares = new Map();
        for (const { callers, value } of paths) {
            const { name, line } = callers[depth] ?? {};
            obtain(shares, `${name}:${line}`, () => ({ name, value: 0 })).value += value;
        }
        const split = [...shares.values()].sort((a, b) => b.value - a.value);
        if (split.length > 1) {
            parts.push(split.map(({ name, value }) => `${name ?? "no caller"} (${showBytes(value)})`).join(", "));
            break;
        }
        if (split[0].name) parts.push(split[0].name);
    }
    return parts.join(" ← ");
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function leaksView([sheet], filter) {
    const self = selfCosts(sheet, "leaked-bytes", filter),
        whole = sumOf(self),
        paths = pathsBySite(sheet, self);
    /** @type {Column<Site>[]} */
    const columns = [
        { title: "Leaked", value: (site) => site.value, format: showBytes, whole },
        ...placeColumns(sheet, "leaked-bytes", "Site", (/** @type {Site} */ site) => site.place).map((column) => ({
            ...column,
            width: "22%",
        })),
        { title: "Callers", value: (site) => callersOf(paths.get(site.place) ?? []) },
    ];
    return [
        caveatNote(sheet, "leaked-bytes", filter),
        ...(whole ? sortableTable(columns, costsBySite(sheet, self), "Leaked") : [note("Nothing has leaked.")]),
    ];
}

/** Bars on a logarithmic scale of time. @param {number[]} pairs of a duration and a count @param {number[]} range in nanoseconds */
function histogram(pairs, [least, most]) {
    const bars = new Float64Array(40),
        span = Math.log(most / least) || 1;
    const edge = (/** @type {number} */ bar) => showTime(least * Math.exp((span * bar) / bars.length));
    for (let i = 0; i < pairs.length; i += 2)
        bars[Math.min(Math.floor((bars.length * Math.log(Math.max(pairs[i] / least, 1))) / span), bars.length - 1)] +=
            pairs[i + 1];
    const tallest = Math.max(...bars);
    const shapes = Array.from(bars, (count, x) => {
        const height = count && Math.max((20 * count) / tallest, 2),
            title = shape("title", {}, [`${counted(count, "call")} of ${edge(x)} to ${edge(x + 1)}`]);
        return (
            count > 0 && shape("rect", { x, y: 20 - height, width: 0.85, height, ".fill": "var(--accent)" }, [title])
        );
    });
    return shape(
        "svg",
        {
            viewBox: "0 0 40 20",
            preserveAspectRatio: "none",
            width: "100%",
            height: 20,
            ".display": "block",
            ".border-bottom": `1px solid ${tint(0, 0)}`,
        },
        shapes,
    );
}

/** @param {number} whole @returns {Column<Zone>} */
export const zoneTotalColumn = (whole) => ({
    title: "Total",
    value: (zone) => zone.total_ns,
    format: showTime,
    whole,
    isLowerBound: (zone) => Boolean(zone.uncertain_total_ns),
});

/** @param {Sheet} sheet @param {Zone[]} zones @returns {Column<Zone>[]} */
function zoneColumns(sheet, zones) {
    const durations = zones.flatMap((zone) => zone.histogram?.filter((_, i) => i % 2 === 0) ?? []);
    const range = [
        Math.max(
            durations.reduce((a, b) => Math.min(a, b), Infinity),
            1,
        ),
        zones.reduce((most, zone) => Math.max(most, zone.max_ns ?? 0), 1),
    ];
    const whole = zones.reduce((most, zone) => Math.max(most, zone.total_ns), 0);
    /** @type {Column<Zone>[]} */
    const spread = [
        { title: "p50", value: (zone) => zone.p50_ns, format: showTime },
        { title: "p99", value: (zone) => zone.p99_ns, format: showTime },
        { title: "Max", value: (zone) => zone.max_ns, format: showTime },
    ];
    if (durations.length)
        spread.push({
            title: `Calls, from ${range.map(showTime).join(" to ")}`,
            value: () => "",
            show: (zone) => histogram(zone.histogram ?? [], range),
            width: "220px",
        });
    return [
        {
            title: "Count",
            value: (zone) => zone.count,
            format: showCount,
            isLowerBound: (zone) => Boolean(zone.uncertain_count),
        },
        zoneTotalColumn(whole),
        {
            title: "Self",
            value: (zone) => zone.self_ns,
            format: showTime,
            whole,
            isLowerBound: (zone) => Boolean(zone.uncertain_self_ns),
        },
        ...(zones[0]?.max_ns === undefined ? [] : spread),
        ...placeColumns(sheet, "zone-time", "Zone", (/** @type {Zone} */ zone) => zone),
    ];
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function zonesView([sheet], filter) {
    const zones = isNarrowed(filter) ? zonesWithin(sheet, filter) : (sheet.report.zones ?? []),
        onGpu = sheet.report.gpu_zones;
    return [
        caveatNote(sheet, "zone-time", filter),
        ...sortableTable(zoneColumns(sheet, zones), zones, "Total"),
        isNarrowed(filter) &&
            note(
                "A call that reaches past the range counts with its time inside. Show all for percentiles and histograms.",
            ),
        ...(onGpu.length
            ? [element("h2", {}, "On the GPU, in the whole recording"), plainTable(zoneColumns(sheet, onGpu), onGpu)]
            : []),
    ];
}

/** @param {Sheet} sheet @param {string} title @param {Party[]} parties */
function partyTable(sheet, title, parties) {
    /** @type {Column<Party>[]} */
    const columns = [
        { title: "Waits", value: (party) => party.waits, format: showCount },
        { title: "Time", value: (party) => party.wait_ns, format: showTime },
        { title: "Thread", value: (party) => (party.tid ? `${party.thread_name ?? ""} (${party.tid})` : "unknown") },
        ...placeColumns(sheet, "lock-wait", "Function", (/** @type {Party} */ party) => ({
            ...party,
            name: party.function ?? "",
        })),
    ];
    return element("section", {}, element("h2", {}, title), plainTable(columns, parties));
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function locksView([sheet], filter) {
    const all = (sheet.report.locks ?? []).filter((lock) => lock.contentions > 0),
        locks = isNarrowed(filter) ? locksWithin(sheet, filter) : all;
    const chosen = isNarrowed(filter) ? undefined : (all[+setting("row")] ?? all[0]);
    const show = (/** @type {Lock} */ lock) =>
        chosen ? element("a", { href: linkTo({ row: all.indexOf(lock) }) }, lock.name) : lock.name;
    /** @type {Column<Lock>[]} */
    const columns = [
        { title: "Waits", value: (lock) => lock.contentions, format: showCount },
        {
            title: "Time",
            value: (lock) => lock.wait_ns,
            format: showTime,
            whole: locks.reduce((sum, lock) => sum + lock.wait_ns, 0),
        },
        { title: "Longest", value: (lock) => lock.max_ns, format: showTime },
        { title: "Lock", value: (lock) => lock.name, show },
        { title: "Kind", value: (lock) => lock.kind, width: "20%" },
    ];
    return [
        ...sortableTable(chosen ? columns : [columns[0], columns[1], columns[3]], locks, "Time"),
        chosen &&
            element(
                "div",
                { class: "columns" },
                partyTable(sheet, `Who waited for ${chosen.name}`, chosen.waiters ?? []),
                partyTable(sheet, "Who held it", chosen.holders ?? []),
            ),
    ];
}

/** @param {Process} process */
const commandOf = (process) =>
    (process.capture ? `${process.capture}: ` : "") + (process.line || processLabel(process));

/** Each after its parent, with its depth. @param {Sheet} sheet */
function processTree({ processes }) {
    const lineage = (/** @type {Process} */ process) => {
        const ids = [process.id];
        for (let id = process.parent_id; id && id < ids[0] && processes.has(id); id = processes.get(id)?.parent_id ?? 0)
            ids.unshift(id);
        return { process, depth: ids.length - 1, key: ids.map((id) => String(id).padStart(9)).join() };
    };
    return [...processes.values()].map(lineage).sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** @param {Sheet} sheet @param {Filter} filter @param {Float64Array} values */
function sumsByProcess({ cells, threads }, filter, values) {
    /** @type {number[]} */
    const sums = [];
    values.forEach((value, i) => {
        const { process } = threads[cells.thread[i]];
        if (cells.start[i] >= filter.from && cells.start[i] < filter.to) sums[process] = (sums[process] ?? 0) + value;
    });
    return sums;
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function processesView([sheet], filter) {
    const rows = processTree(sheet).filter(
        ({ process }) => process.start_ns < filter.to && process.end_ns >= filter.from,
    );
    const flow = (/** @type {string} */ title, /** @type {string} */ metric, /** @type {Float64Array} */ values) => {
        const sums = sumsByProcess(sheet, filter, values),
            whole = sums.reduce((a, b) => a + b, 0);
        const column = {
            title,
            whole,
            format: formatOf(sheet, metric),
            value: (/** @type {typeof rows[0]} */ row) => sums[row.process.id] ?? 0,
        };
        return sheet.facts.metrics.includes(metric) ? [column] : [];
    };
    const show = (/** @type {typeof rows[0]} */ { process, depth }) =>
        element(
            "a",
            {
                href: linkToView("", { process: process.id, thread: "" }),
                ".margin-left": `${setting("sort") ? 0 : Math.min(depth, 20) * 14}px`,
            },
            commandOf(process),
        );
    /** @type {Column<typeof rows[0]>[]} */
    const columns = [
        { title: "Pid", value: ({ process }) => process.pid || null, format: String },
        { title: "Start", value: ({ process }) => process.start_ns, format: showTime },
        { title: "Time", value: ({ process }) => process.end_ns - process.start_ns, format: showTime },
        ...flow("CPU", "cpu", sheet.cells.cpu),
        ...flow("Allocations", "allocations", sheet.cells.allocations),
        {
            title: "Peak heap",
            value: ({ process }) => process.peak_bytes || null,
            format: formatOf(sheet, "peak-bytes"),
        },
        { title: "Peak RSS", value: ({ process }) => process.peak_rss_bytes, format: showBytes },
        { title: "End", value: ({ process }) => process.ending, width: "100px" },
        {
            title: "Command",
            value: ({ process }) => commandOf(process),
            show,
        },
    ];
    return [
        ...sortableTable(columns, rows, ""),
        isNarrowed(filter) &&
            note(
                "CPU time and allocations are of all threads, within the range. The other figures are of each process's whole life.",
            ),
    ];
}
