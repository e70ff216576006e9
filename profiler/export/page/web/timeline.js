// The timeline: its window on the recording, and the pointer and the keys.
import { makeSelectable, selectRange, shareOf, timeAt, timeAxis, wholePeriod } from "./charts.js";
import { SPAN } from "./data.js";
import { element, note, percent, showTip } from "./dom.js";
import { showCount, showTime } from "./format.js";
import { HEADING, LANE_ROW, describeSpan, drawLane, lanesOf, scaleOf, spanAt } from "./lanes.js";
import { change, hasRange, numberSetting } from "./state.js";

/** @import { Period } from "./charts.js" */
/** @import { Sheet } from "./data.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Filter } from "./state.js" */

const LANES_MAX = 300,
    NARROWEST_WINDOW = 200;

/** @param {Sheet} sheet @param {number} from @param {number} length @returns {Period} */
function fitted(sheet, from, length) {
    const whole = wholePeriod(sheet);
    length = Math.round(Math.min(Math.max(length, NARROWEST_WINDOW), whole.to - whole.from));
    from = Math.round(Math.min(Math.max(from, whole.from), whole.to - length));
    return { from, to: from + length };
}

/** @param {Sheet} sheet @param {number} from @param {number} length */
function showWindow(sheet, from, length) {
    const period = fitted(sheet, from, length);
    change({ left: period.from, width: period.to - period.from }, false);
}

/** @param {Sheet} sheet @param {Period} period @param {number} factor @param {number} time that stays where it is */
const zoomBy = (sheet, { from, to }, factor, time = (from + to) / 2) =>
    showWindow(sheet, time - (time - from) / factor, (to - from) / factor);

/** Only the main series has slices of its own. @param {Sheet} sheet @param {number} span */
function selectFrame(sheet, span) {
    const { owner, subject, start, length } = sheet.spans,
        from = start[span],
        to = from + length[span];
    if (sheet.facts.cuts_at_frames && !subject[span])
        change({ from, to, process: sheet.processes.size > 1 ? owner[span] : "" });
    else selectRange(sheet, from, to);
}

/** @param {Sheet} sheet @param {Filter} filter @param {number[]} frames @param {number} step */
function stepFrame(sheet, filter, frames, step) {
    const { start, length } = sheet.spans,
        end = hasRange(filter) ? filter.to : -1;
    // A range of whole slices may hold many frames, and choosing one of those would go nowhere.
    const beyond = frames.filter((i) => (step > 0 ? start[i] + length[i] > end : start[i] < filter.from));
    if (beyond.length) selectFrame(sheet, beyond[step > 0 ? 0 : beyond.length - 1]);
}

/** Each is a key, a title and what it does. @param {Sheet} sheet @param {Filter} filter @param {Period} period @param {Lane[]} lanes */
function actionsOf(sheet, filter, period, lanes) {
    const length = period.to - period.from,
        frames = lanes.find((lane) => lane.kind === SPAN.frame)?.items;
    const mean = (/** @type {number} */ i) => sheet.spans.busy[i] / sheet.spans.count[i];
    /** @type {[string, string, () => void][]} */
    const actions = [
        ["w", "Zoom in", () => zoomBy(sheet, period, 2)],
        ["s", "Zoom out", () => zoomBy(sheet, period, 0.5)],
        ["a", "Earlier", () => showWindow(sheet, period.from - length / 4, length)],
        ["d", "Later", () => showWindow(sheet, period.from + length / 4, length)],
        ["f", "Fit the range", () => showWindow(sheet, filter.from, Math.min(filter.to, sheet.facts.to) - filter.from)],
    ];
    if (!frames) return actions;
    return actions.concat([
        ["p", "Previous frame", () => stepFrame(sheet, filter, frames, -1)],
        ["n", "Next frame", () => stepFrame(sheet, filter, frames, 1)],
        [
            "l",
            "Longest frame",
            () =>
                selectFrame(
                    sheet,
                    frames.reduce((a, b) => (mean(b) > mean(a) ? b : a)),
                ),
        ],
    ]);
}

/** It is drawn once it has a width. @param {Sheet} sheet @param {Lane} lane @param {Period} period */
function laneCanvas(sheet, lane, period) {
    const height = lane.rows * LANE_ROW,
        canvas = element("canvas", { ".height": `${height + 1}px`, "aria-label": lane.title });
    requestAnimationFrame(() => {
        const context = canvas.getContext("2d"),
            width = canvas.clientWidth;
        if (!context || !width) return;
        Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
        context.scale(devicePixelRatio, devicePixelRatio);
        drawLane(sheet, lane, { context, width, period, isDark: matchMedia("(prefers-color-scheme: dark)").matches });
    });
    return canvas;
}

/** @param {Sheet} sheet @param {Period} period */
const markLines = ({ report }, period) =>
    report.marks.flatMap(({ seconds, kind, text }) => {
        const left = { ".left": percent(shareOf(period, seconds * 1e9)) };
        return [
            element("div", { class: "peak", ...left }),
            element("span", { class: "label strong", ".top": 0, ...left }, text ?? kind),
        ];
    });

/** @param {Sheet} sheet @param {Filter} filter @param {Period} period @param {Lane[]} lanes */
function laneChart(sheet, filter, period, lanes) {
    const canvases = lanes.map((lane) => laneCanvas(sheet, lane, period)),
        length = period.to - period.from;
    const find = (/** @type {PointerEvent} */ event) => {
        const index = canvases.findIndex((canvas) => canvas.getBoundingClientRect().bottom > event.clientY),
            lane = lanes[index];
        if (!lane) return { span: -1, lane };
        const row = Math.floor((event.clientY - canvases[index].getBoundingClientRect().top) / LANE_ROW);
        return { lane, span: spanAt(sheet, lane, row, timeAt(chart, period, event), (4 * length) / chart.clientWidth) };
    };
    const pointermove = (/** @type {PointerEvent} */ event) => {
        const { lane, span } = find(event);
        showTip(span < 0 ? "" : describeSpan(sheet, lane, span), event.clientX, event.clientY);
    };
    const wheel = (/** @type {WheelEvent} */ event) => {
        const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
        if (event.ctrlKey || isSideways) event.preventDefault();
        if (event.ctrlKey) zoomBy(sheet, period, event.deltaY < 0 ? 1.25 : 0.8, timeAt(chart, period, event));
        else if (isSideways) showWindow(sheet, period.from + (event.deltaX / chart.clientWidth) * length, length);
    };
    /** @type {HTMLElement} */
    const chart = element(
        "div",
        { id: "lanes", class: "chart", pointermove, wheel, pointerleave: () => showTip("") },
        canvases,
        markLines(sheet, period),
    );
    return makeSelectable(chart, sheet, filter, period, (_, event) => {
        const { lane, span } = find(event);
        if (span >= 0 && lane.kind === SPAN.frame) selectFrame(sheet, span);
    });
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function timelineView([sheet], filter) {
    const period = fitted(sheet, numberSetting("left", 0), numberSetting("width", Infinity));
    const all = lanesOf(sheet, filter),
        lanes = all.slice(0, LANES_MAX);
    const buttons = actionsOf(sheet, filter, period, lanes).map(([key, title, click]) =>
        element(
            "button",
            { id: title, "data-key": key, click },
            title,
            element("span", { class: "faint" }, ` ${key.toUpperCase()}`),
        ),
    );
    const names = lanes.map((lane) =>
        element(
            "div",
            {
                class: lane.kind === HEADING && "heading",
                title: lane.title,
                ".height": `${lane.rows * LANE_ROW + 1}px`,
            },
            lane.title,
            element("br"),
            element("span", { class: "faint" }, scaleOf(sheet, lane)),
        ),
    );
    const { resolution, has_deeper_zones: hasDeeperZones } = sheet.facts;
    return [
        element("div", { class: "controls" }, buttons),
        element(
            "div",
            { class: "timeline" },
            element("div"),
            timeAxis(period),
            element("div", { class: "lane-names" }, names),
            laneChart(sheet, filter, period, lanes),
        ),
        all.length > lanes.length &&
            note(`${showCount(all.length - lanes.length)} more lanes are left out; choose a process or a thread.`),
        resolution > 0 &&
            note(
                `What comes again within ${showTime(resolution)} is drawn as one, and the tables of a range share it out evenly.`,
            ),
        hasDeeperZones && note("Zones within 200 others are left out."),
        note("Drag to choose a range, or click a frame. Ctrl and the wheel zoom."),
    ];
}
