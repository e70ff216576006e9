// The heap over time, stacked by the sites that held the most.
import { columnsOver, makeSelectable, shareOf, stackedAreas, timeAt, timeAxis, wholePeriod } from "./charts.js";
import { METRICS, caveatOf, chosenProcess, costsBySite, formatOf, selfCosts } from "./costs.js";
import { element, note, obtain, percent, showTip } from "./dom.js";
import { showTime } from "./format.js";
import { placeColumns, sortableTable } from "./table.js";

/** @import { Place, Sheet } from "./data.js" */
/** @import { Filter } from "./state.js" */

const SITE_COLOURS = ["#4c8dd6", "#e8923c", "#4fae7c", "#d4626a", "#9b7fd1", "#c9b23c", "#48b3c2", "#d483b8"];
const OTHER_SITES = "#8a929c";

/** The bytes that each site holds at the end of each column. @param {Sheet} sheet @param {number} only a process, or 0 */
function levelsBySite(sheet, only) {
    const { cells } = sheet,
        columns = columnsOver(sheet, 500);
    /** @type {Map<number, Float64Array>} */
    const levels = new Map();
    for (let i = 0; i < cells.size; i++) {
        const process = sheet.processes.get(sheet.threads[cells.thread[i]].process);
        if (!cells.live[i] || !process || (only && process.id !== only)) continue;
        const values = obtain(levels, sheet.nodes.site[cells.node[i]], () => new Float64Array(columns.count + 1));
        values[columns.at(cells.start[i])] += cells.live[i];
        values[columns.at(Math.max(process.end_ns, cells.start[i])) + 1] -= cells.live[i];
    }
    for (const values of levels.values()) for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
    return { columns, levels };
}

/** @param {Sheet} sheet @param {Filter} filter */
export function heapSeries(sheet, filter) {
    const { columns, levels } = levelsBySite(sheet, chosenProcess(sheet, filter));
    const ranked = [...levels].map(([site, values]) => ({
        place: sheet.places[site],
        values,
        most: Math.max(...values),
    }));
    ranked.sort((a, b) => b.most - a.most);
    const rest = new Float64Array(columns.count + 1);
    for (const { values } of ranked.slice(SITE_COLOURS.length)) values.forEach((value, i) => (rest[i] += value));
    /** @type {{place?: Place, values: Float64Array, colour: string}[]} */
    const series = ranked.slice(0, SITE_COLOURS.length).map((site, i) => ({ ...site, colour: SITE_COLOURS[i] }));
    series.push({ values: rest, colour: OTHER_SITES });
    const sums = rest.map((_, i) => series.reduce((sum, { values }) => sum + values[i], 0));
    return { columns, series, sums };
}

/** @typedef {ReturnType<typeof heapSeries>} Heap */

/** @param {Sheet} sheet @param {Filter} filter */
function peakMarker(sheet, filter) {
    const process = sheet.processes.get(chosenProcess(sheet, filter) || sheet.facts.peak_process);
    if (!process) return { bytes: 0, parts: [] };
    const share = shareOf(wholePeriod(sheet), process.peak_ns),
        whose = sheet.processes.size > 1 ? ` in ${process.name}` : "";
    const side = share < 0.5 ? { ".left": percent(share) } : { ".right": percent(1 - share) };
    const text = `Peak ${formatOf(sheet, "peak-bytes")(process.peak_bytes)}${whose}, at ${showTime(process.peak_ns)}`;
    const label = element(
        "span",
        { id: "peak", class: "label strong", ".top": "2px", ".margin": "0 4px", ...side },
        text,
    );
    return { bytes: process.peak_bytes, parts: [element("div", { class: "peak", ".left": percent(share) }), label] };
}

/** @param {Sheet} sheet @param {Filter} filter @param {Heap} heap @param {number} height */
export function heapChart(sheet, filter, { columns, series, sums }, height) {
    const period = wholePeriod(sheet),
        peak = peakMarker(sheet, filter),
        format = formatOf(sheet, "peak-bytes");
    const most = Math.max(peak.bytes, ...sums),
        top = (most * height) / (height - 22);
    const labels = [1, 0.5].map((share) =>
        element(
            "span",
            { class: "label strong", ".top": percent(1 - (share * most) / top), ".border-top": "1px solid" },
            format(share * most),
        ),
    );
    const pointermove = (/** @type {PointerEvent} */ event) => {
        const time = timeAt(chart, period, event),
            column = columns.at(time);
        const lines = series
            .filter(({ values }) => values[column] > 0)
            .map(({ place, values }) => `${format(values[column])}  ${place?.name ?? "other sites"}`);
        showTip(
            [`${format(sums[column])} at ${showTime(time)}`, ...lines.reverse()].join("\n"),
            event.clientX,
            event.clientY,
        );
    };
    /** @type {HTMLElement} */
    const chart = element(
        "div",
        { id: "heap", class: "chart", pointermove, pointerleave: () => showTip("") },
        stackedAreas(series, columns.extent, top, height),
        most > 0 && labels,
        peak.parts,
    );
    return [makeSelectable(chart, sheet, filter, period), timeAxis(period)];
}

/**
 * As placeColumns(), with each site's colour in the chart.
 * @template {{place: Place}} Row
 * @param {Sheet} sheet @param {string} metric @param {Heap} heap
 */
export function siteColumns(sheet, metric, heap) {
    const [name, source] = placeColumns(sheet, metric, "Site", (/** @type {Row} */ row) => row.place);
    const colourOf = (/** @type {Row} */ row) =>
        heap.series.find(({ place }) => place === row.place)?.colour ?? OTHER_SITES;
    const show = (/** @type {Row} */ row) =>
        element("span", {}, element("span", { class: "swatch", ".background": colourOf(row) }), name.show?.(row));
    return [{ ...name, show }, source];
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function heapView([sheet], filter) {
    /** @typedef {{place: Place, values: number[]}} Row */
    const metrics = ["peak-bytes", "allocations", "allocated-bytes", "unfreed-bytes"],
        heap = heapSeries(sheet, filter);
    /** @type {Map<Place, Row>} */
    const rows = new Map();
    const columns = metrics.map((metric, i) => {
        const sites = costsBySite(sheet, selfCosts(sheet, metric, filter)),
            caveat = caveatOf(sheet, metric, filter);
        for (const { place, value } of sites)
            obtain(rows, place, () => ({ place, values: [0, 0, 0, 0] })).values[i] = value;
        const title = METRICS[metric].title + (caveat && ` ${caveat}`),
            whole = sites.reduce((sum, site) => sum + site.value, 0);
        return { title, whole, format: formatOf(sheet, metric), value: (/** @type {Row} */ row) => row.values[i] };
    });
    const sum = chosenProcess(sheet, filter) || sheet.processes.size === 1 ? "" : ", summed over the processes";
    return [
        ...heapChart(sheet, filter, heap, 240),
        note(
            `What is live at the end of every ${showTime(heap.columns.width)}${sum}. The peak ${sheet.facts.is_estimate ? "is an estimate" : "is exact"}, and may lie between two such times.`,
        ),
        ...sortableTable([...columns, ...siteColumns(sheet, "peak-bytes", heap)], [...rows.values()], columns[0].title),
    ];
}
