// The first screen: what went wrong, the totals, and where the time and the memory went.
import { zonesWithin } from "./calls.js";
import { caveatOf, costsByFunction, costsBySite, formatOf, METRICS, metricsOf, selfCosts, sumOf } from "./costs.js";
import { element, note } from "./dom.js";
import { counted, showPlace, showShare, showTime } from "./format.js";
import { heapChart, heapSeries, siteColumns } from "./heap.js";
import { isNarrowed, linkToView } from "./state.js";
import { placeColumns, plainTable } from "./table.js";
import { functionColumns, zoneTotalColumn } from "./tables.js";

/** @import { Site } from "./costs.js" */
/** @import { Halt, Sheet, Zone } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Filter } from "./state.js" */

/** @param {string} title @param {string} text @param {Halt} halt */
function grave(title, text, { stack, thread_name: thread, tid }) {
    const frames = stack
        .slice(0, 8)
        .map((frame) => element("li", {}, `${frame.function} `, element("span", { class: "faint" }, showPlace(frame))));
    return element(
        "div",
        { class: "trouble grave" },
        element("strong", {}, title),
        ` ${thread ?? "Thread"} (${tid}) ${text}`,
        element("ol", {}, frames),
    );
}

/** @param {Sheet} sheet */
export function troubles({ report, processes, facts }, isNamed = false) {
    const unseen = report.warnings.filter(({ code }) => code === "unseen-memory");
    const lines = [...unseen, ...report.warnings.filter((warning) => !unseen.includes(warning))].map(({ message }) =>
        element("div", { class: "trouble" }, `${isNamed ? facts.name : "Warning"}: ${message}`),
    );
    const incomplete = `${isNamed ? facts.name : "This capture"} is incomplete, so the figures cover only a part of the run.`;
    return [
        !report.complete && element("div", { class: "trouble grave" }, element("strong", {}, incomplete)),
        ...report.crashes
            .slice(0, 3)
            .map((crash) => grave("Crash.", `ended its process by ${processes.get(crash.process_id)?.ending}`, crash)),
        report.crashes.length > 3 && note(`${counted(report.crashes.length - 3, "more process", "es")} crashed.`),
        ...(report.deadlocks?.[0]?.cycle ?? []).map((step) => grave("Deadlock.", `waits for ${step.lock.name}`, step)),
        ...lines.slice(0, 3),
        lines.length > 3 &&
            element("details", {}, element("summary", {}, counted(lines.length - 3, "more warning")), lines.slice(3)),
    ];
}

/** @param {Sheet} sheet @param {Filter} filter */
function totalCards(sheet, filter) {
    const cards = metricsOf(sheet).map((metric) => {
        const total = sumOf(selfCosts(sheet, metric, filter)),
            title = `${METRICS[metric].title} ${caveatOf(sheet, metric, filter)}`;
        const value = element(
            "a",
            { id: metric, href: linkToView("flame", { metric }), "data-value": total, ".color": "inherit" },
            formatOf(sheet, metric)(total),
        );
        return (
            (total > 0 || metric !== "lock-wait") &&
            element("div", {}, element("dt", {}, title), element("dd", {}, value))
        );
    });
    return element("dl", { class: "cards" }, cards);
}

/** @param {string} title @param {string} href @param {(Child | Child[])[]} parts */
const section = (title, href, ...parts) => [
    element("h2", {}, element("a", { href, ".color": "inherit" }, `${title} ›`)),
    ...parts.flat(),
];

/** @param {Sheet} sheet @param {Filter} filter */
function timeColumn(sheet, filter) {
    const zones = (isNarrowed(filter) ? zonesWithin(sheet, filter) : [...(sheet.report.zones ?? [])]).sort(
        (a, b) => b.total_ns - a.total_ns,
    );
    const self = selfCosts(sheet, "cpu", filter),
        functions = costsByFunction(sheet, self)
            .filter((row) => row.self > 0)
            .sort((a, b) => b.self - a.self);
    const zoneColumns = [
        zoneTotalColumn(zones[0]?.total_ns),
        ...placeColumns(sheet, "zone-time", "Zone", (/** @type {Zone} */ zone) => zone),
    ];
    const table = plainTable(functionColumns(sheet, "cpu", sumOf(self)), functions.slice(0, zones.length ? 8 : 16));
    return element(
        "section",
        {},
        sheet.facts.metrics.includes("cpu") &&
            section("Where the time went", linkToView("functions", { metric: "cpu" }), table),
        zones.length > 0 && section("Zones", linkToView("zones"), plainTable(zoneColumns, zones.slice(0, 5))),
    );
}

/** @param {Sheet} sheet @param {Filter} filter */
function memoryColumn(sheet, filter) {
    const heap = heapSeries(sheet, filter);
    const tables = ["peak-bytes", "allocations"].map((metric) => {
        const self = selfCosts(sheet, metric, filter),
            whole = sumOf(self),
            value = (/** @type {Site} */ site) => site.value;
        const columns = [
            {
                title: metric === "allocations" ? "Allocations" : "At the peak",
                value,
                format: formatOf(sheet, metric),
                width: "96px",
            },
            { title: "Share", value, format: (/** @type {number} */ part) => showShare(part, whole), whole },
            ...siteColumns(sheet, metric, heap),
        ];
        const caveat = caveatOf(sheet, metric, filter);
        if (caveat) columns[2].title += `, at the peak ${caveat}`;
        return plainTable(columns, costsBySite(sheet, self).slice(0, 4));
    });
    const title = sheet.facts.pool ? `Where the pool ${sheet.facts.pool} went` : "Where the memory went";
    return element("section", {}, section(title, linkToView("heap"), heapChart(sheet, filter, heap, 120), tables));
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function overviewView([sheet], filter) {
    const columns = [
        timeColumn(sheet, filter),
        sheet.facts.metrics.includes("allocations") && memoryColumn(sheet, filter),
    ];
    return [
        ...troubles(sheet),
        totalCards(sheet, filter),
        element(
            "div",
            { class: "columns" },
            columns.filter((column) => column && column.hasChildNodes()),
        ),
        note(
            `A range has whole slices of ${showTime(sheet.facts.step)}${sheet.facts.is_estimate ? ". The heap was sampled, so figures with ~ are estimates" : ""}.`,
        ),
    ];
}
