// The controls that narrow the views.
import { chosenThreads } from "./calls.js";
import { columnsOver, makeSelectable, selectRange, stackedAreas, timeAxis, wholePeriod } from "./charts.js";
import { METRICS, caveatOf, metricsOf } from "./costs.js";
import { processLabel, threadLabel } from "./data.js";
import { chooser, element, note } from "./dom.js";
import { showTime, tint } from "./format.js";
import { change, hasRange, isNarrowed, setting } from "./state.js";

/** @import { Sheet } from "./data.js" */
/** @import { Filter } from "./state.js" */

/** @param {Sheet[]} sheets */
export function chosenMetric(sheets) {
    const metrics = metricsOf(...sheets);
    return metrics.includes(setting("metric")) ? setting("metric") : metrics[0];
}

/** @param {Sheet[]} sheets */
export function metricChooser(sheets) {
    const choices = metricsOf(...sheets).map((metric) => [metric, METRICS[metric].title]);
    return chooser("Metric", chosenMetric(sheets), choices, (metric) => change({ metric }));
}

/** @param {Sheet} sheet @param {string} metric @param {Filter} filter */
export function caveatNote(sheet, metric, filter) {
    const caveat = caveatOf(sheet, metric, filter);
    return caveat && note(`These figures are ${caveat}.`);
}

export function searchBox() {
    const input = (/** @type {{target: HTMLInputElement}} */ event) => change({ search: event.target.value }, false);
    return element("input", {
        id: "search",
        type: "search",
        placeholder: "Search (/)",
        "aria-label": "Search",
        value: setting("search"),
        input,
    });
}

/** @param {Sheet} sheet @param {Filter} filter */
function rangeFields(sheet, filter) {
    const times = [Math.max(filter.from, sheet.facts.from), Math.min(filter.to, sheet.facts.to)];
    return ["From", "to"].map((label, end) => {
        const choose = (/** @type {{target: HTMLInputElement}} */ { target }) => {
            times[end] = target.value === "" ? [0, Infinity][end] : Math.round(target.valueAsNumber * 1e6);
            selectRange(sheet, times[0], times[1]);
        };
        const value = +(times[end] / 1e6).toFixed(3);
        return element(
            "label",
            {},
            label,
            element("input", { id: label.toLowerCase(), type: "number", step: "any", value, change: choose }),
            " ms",
        );
    });
}

/** The CPU time, or else the allocations. @param {Sheet} sheet @param {Filter} filter */
function activityStrip(sheet, filter) {
    const { cells } = sheet,
        hasCpu = sheet.facts.metrics.includes("cpu"),
        columns = columnsOver(sheet, 200);
    const values = new Float64Array(columns.count),
        isChosen = chosenThreads(sheet, filter);
    for (let i = 0; i < cells.size; i++)
        if (isChosen[cells.thread[i]] && (!hasCpu || sheet.isSampled[cells.node[i]]))
            values[columns.at(cells.start[i])] += (hasCpu ? cells.cpu : cells.allocations)[i];
    const areas = stackedAreas([{ values, colour: tint(212, 30) }], columns.extent, Math.max(...values), 30);
    const label = element(
        "span",
        { class: "label", ".top": 0, ".color": "var(--ink)" },
        `${hasCpu ? "CPU" : "Allocations"}; drag to choose a range`,
    );
    return [
        makeSelectable(
            element("div", { class: "chart", id: "strip" }, areas, label),
            sheet,
            filter,
            wholePeriod(sheet),
        ),
        timeAxis(wholePeriod(sheet)),
    ];
}

/** @param {Sheet} sheet @param {Filter} filter @param {boolean} hasStrip */
export function filterBar(sheet, filter, hasStrip) {
    const processes = sheet.report.processes.map((process) => [String(process.id), processLabel(process)]);
    const threads = sheet.threads.filter(({ process, tid }) => tid && [0, process].includes(filter.process));
    const threadChoices = threads.map((thread) => [String(thread.id), threadLabel(thread)]);
    const length = Math.min(filter.to, sheet.facts.to) - Math.max(filter.from, sheet.facts.from);
    const clear = () => change({ process: "", thread: "", from: "", to: "" });
    return [
        element(
            "div",
            { class: "controls" },
            processes.length > 1 &&
                chooser("Process", setting("process"), [["", "All"], ...processes], (process) =>
                    change({ process, thread: "" }),
                ),
            threads.length > 1 &&
                chooser("Thread", setting("thread"), [["", "All"], ...threadChoices], (thread) => change({ thread })),
            rangeFields(sheet, filter),
            hasRange(filter) && element("span", {}, `${showTime(Math.max(length, 0))} chosen`),
            isNarrowed(filter) && element("button", { id: "clear", click: clear }, "Show all"),
        ),
        ...(hasStrip ? activityStrip(sheet, filter) : []),
    ];
}
