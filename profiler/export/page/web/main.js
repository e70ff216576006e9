// Draws the view that the URL names, anew at each change.
import { metricsOf } from "./costs.js";
import { SPAN, loadSheets } from "./data.js";
import { byId, element, note, showTip } from "./dom.js";
import { filterBar } from "./filters.js";
import { flameView } from "./flame.js";
import { counted, showTime } from "./format.js";
import { heapView } from "./heap.js";
import { overviewView, troubles } from "./overview.js";
import { sourceView } from "./source.js";
import { EVERYTHING, currentFilter, linkToView, setting } from "./state.js";
import { functionsView, leaksView, locksView, processesView, zonesView } from "./tables.js";
import { timelineView } from "./timeline.js";

/** @import { Sheet } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Filter } from "./state.js" */
/** @typedef {[string, string, (sheets: Sheet[], filter: Filter) => Child[], boolean]} View its key, its title, and whether it has anything */

/** @param {Sheet} sheet */
function viewsOf({ facts, report, sources }) {
    const hasMetric = facts.metrics.length > 0;
    /** @type {View[]} */
    const views = [
        ["", "Overview", overviewView, true],
        ["flame", "Flame graph", flameView, hasMetric],
        ["heap", "Heap", heapView, facts.metrics.includes("allocations")],
        ["timeline", "Timeline", timelineView, true],
        ["functions", "Functions", functionsView, hasMetric],
        ["leaks", "Leaks", leaksView, facts.metrics.includes("leaked-bytes")],
        ["zones", "Zones", zonesView, Boolean(report.zones?.length || report.gpu_zones.length)],
        ["locks", "Locks", locksView, Boolean(report.locks?.some((lock) => lock.contentions))],
        ["source", "Source", sourceView, hasMetric && sources.size > 0],
        ["processes", "Processes", processesView, true],
    ];
    return views.filter((view) => view[3]);
}

/** @param {Sheet} sheet */
function headerOf({ facts, report, processes }) {
    const roots = report.processes.filter((process) => !processes.has(process.parent_id ?? 0));
    const title = roots.length === 1 ? roots[0].line : facts.name,
        pids = new Set(report.processes.map(({ pid, capture }) => `${pid} ${capture}`));
    const about = [
        showTime(Math.max(facts.to - facts.from, 0)),
        counted(pids.size, "process", "es"),
        title !== facts.name && facts.name,
    ];
    return element(
        "header",
        {},
        element("h1", { title }, title),
        element("span", { class: "faint" }, about.filter(Boolean).join(" · ")),
    );
}

/** Zones that were only tallied, and those of the GPU, have no spans. @param {Sheet} sheet */
const isEmpty = ({ cells, spans, report }) =>
    cells.size === 0 &&
    spans.kind.every((kind) => kind === SPAN.rss) &&
    !report.zones?.length &&
    !report.gpu_zones.length;

/** @param {Sheet} sheet @returns {(Child | Child[])[]} */
function capturePage(sheet) {
    if (isEmpty(sheet))
        return [
            headerOf(sheet),
            troubles(sheet),
            note("This capture is empty: it holds no allocations, samples or zones."),
        ];
    const views = viewsOf(sheet),
        shown = views.find(([key]) => key === setting("view")) ?? views[0],
        filter = currentFilter(sheet);
    const links = views.map((view, i) =>
        element(
            "a",
            {
                id: `view ${view[1]}`,
                href: linkToView(view[0]),
                "aria-current": view === shown && "page",
                "data-key": (i + 1) % 10,
            },
            view[1],
        ),
    );
    const hasOwnChart = ["heap", "timeline"].includes(shown[0]);
    return [
        headerOf(sheet),
        element("nav", {}, links),
        filterBar(sheet, filter, !hasOwnChart),
        element("main", {}, shown[2]([sheet], filter)),
    ];
}

/** @param {Sheet[]} sheets @returns {(Child | Child[])[]} */
function differencePage(sheets) {
    const graph = metricsOf(...sheets).length
        ? flameView(sheets, EVERYTHING)
        : note("These captures have no metric in common.");
    const header = element("header", {}, element("h1", {}, sheets.map(({ facts }) => facts.name).join(" → ")));
    return [header, sheets.flatMap((sheet) => troubles(sheet, true)), element("main", {}, graph)];
}

/** The focus, and a caret, go to the element that has the same id. @param {Sheet[]} sheets */
function render(sheets) {
    const focused = document.activeElement,
        caret = focused instanceof HTMLInputElement ? focused.selectionStart : null;
    const parts = sheets.length === 1 ? capturePage(sheets[0]) : differencePage(sheets);
    showTip("");
    byId("page").replaceChildren(element("div", {}, ...parts));
    const successor = focused?.id ? document.getElementById(focused.id) : null;
    successor?.focus({ preventScroll: true });
    if (successor instanceof HTMLInputElement && caret !== null) successor.setSelectionRange(caret, caret);
}

/** @param {KeyboardEvent} event */
function takeKey(event) {
    if (
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        (event.target instanceof Element && event.target.matches("input, select"))
    )
        return;
    const target =
        event.key === "/"
            ? byId("search")
            : document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
    if (!(target instanceof HTMLElement)) return;
    event.preventDefault();
    target.focus({ preventScroll: true });
    target.click();
}

async function start() {
    const sheets = await loadSheets();
    let isDrawing = false;
    // An input that loses the focus in a redraw may report a change.
    const redraw = () => {
        if (isDrawing) return;
        isDrawing = true;
        try {
            render(sheets);
        } finally {
            isDrawing = false;
        }
    };
    document.title = `${sheets.map(({ facts }) => facts.name).join(" → ")} · limpet`;
    addEventListener("popstate", redraw);
    addEventListener("resize", () => setting("view") === "timeline" && redraw());
    addEventListener("keydown", takeKey);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    redraw();
}

start().catch((error) => {
    byId("page").replaceChildren(
        note(
            `This report cannot be shown (${error}). It may have been cut short, or the browser may be older than 2023.`,
        ),
    );
    throw error;
});
