// The lanes of the timeline: what is in each, and how it is drawn.
import { chosenThreads } from "./calls.js";
import { shareOf } from "./charts.js";
import { SPAN, placeOf, processLabel, threadLabel } from "./data.js";
import { obtain } from "./dom.js";
import { counted, hashOf, showBytes, showTime } from "./format.js";

/** @import { Period } from "./charts.js" */
/** @import { Sheet } from "./data.js" */
/** @import { Filter } from "./state.js" */

/**
 * Its items are spans, or for the CPU cells.
 * @typedef {{kind: number, title: string, process: number, order: number, items: number[], rows: number}} Lane
 * @typedef {{context: CanvasRenderingContext2D, width: number, period: Period, isDark: boolean}} Pen
 */

export const LANE_ROW = 17,
    HEADING = -1,
    CPU_LANE = -2;

/** @param {Sheet} sheet @param {number} node */
function depthOf({ nodes }, node) {
    let depth = 0;
    while ((node = nodes.parent[node])) depth++;
    return depth;
}

/** @param {Sheet} sheet @param {number} span */
const rowOf = (sheet, span) => (sheet.spans.kind[span] === SPAN.zone ? depthOf(sheet, sheet.spans.subject[span]) : 0);

/** A process's frames and plots come before its threads. @param {Sheet} sheet @param {number} span @returns {Lane} */
function laneFor(sheet, span) {
    const kind = sheet.spans.kind[span],
        owner = sheet.spans.owner[span],
        name = sheet.texts[sheet.spans.subject[span]];
    if (kind > SPAN.wait) {
        const title = kind === SPAN.rss ? "RSS" : name || (kind === SPAN.frame ? "Frames" : "Plot");
        return {
            kind,
            title,
            process: owner,
            order: kind - 10 + (name ? 0.5 : 0),
            items: [],
            rows: kind === SPAN.frame ? 1 : 2,
        };
    }
    const track = sheet.tracks[owner],
        thread = sheet.threads[track.thread];
    const title = track.fiber
        ? track.name || `fiber ${track.fiber}`
        : `${threadLabel(thread)} ${kind === SPAN.wait ? "lock waits" : "zones"}`;
    return {
        kind,
        title,
        process: thread.process,
        order: thread.id + (track.fiber ? 0.7 : kind === SPAN.wait ? 0.2 : 0.4),
        items: [],
        rows: 1,
    };
}

/** @param {Sheet} sheet @param {Filter} filter */
export function lanesOf(sheet, filter) {
    const { spans, cells } = sheet,
        isChosen = chosenThreads(sheet, filter);
    const processes = new Set(sheet.threads.filter(({ id }) => isChosen[id]).map(({ process }) => process));
    /** @type {Map<string | number, Lane>} */
    const lanes = new Map();
    for (let i = 0; i < spans.size; i++) {
        const kind = spans.kind[i],
            owner = spans.owner[i];
        if (kind > SPAN.wait ? !processes.has(owner) : !isChosen[sheet.tracks[owner].thread]) continue;
        const lane = obtain(lanes, `${kind} ${owner} ${kind > SPAN.wait && spans.subject[i]}`, () => laneFor(sheet, i));
        lane.items.push(i);
        lane.rows = Math.max(lane.rows, rowOf(sheet, i) + 1);
    }
    for (let i = 0; i < cells.size; i++) {
        const thread = sheet.threads[cells.thread[i]];
        if (!cells.cpu[i] || !isChosen[thread.id] || !sheet.isSampled[cells.node[i]]) continue;
        const make = () => ({
            kind: CPU_LANE,
            title: `${threadLabel(thread)} CPU`,
            process: thread.process,
            order: thread.id,
            items: [],
            rows: 1,
        });
        obtain(lanes, thread.id, make).items.push(i);
    }
    const headings = sheet.report.processes
        .filter(({ id }) => processes.has(id))
        .map((process) => ({
            kind: HEADING,
            title: processLabel(process),
            process: process.id,
            order: -99,
            items: [],
            rows: 1,
        }));
    // A brief process has only a point or two of RSS, and a build has thousands of those.
    const telling = [...lanes.values()].filter(({ kind, items }) => kind !== SPAN.rss || items.length > 2);
    return [...headings, ...telling].sort((a, b) => a.process - b.process || a.order - b.order);
}

/** @param {Sheet} sheet @param {number} span */
function spanName(sheet, span) {
    const { kind, subject } = sheet.spans,
        text = sheet.texts[subject[span]];
    return kind[span] === SPAN.zone
        ? placeOf(sheet, subject[span]).name
        : kind[span] === SPAN.wait
          ? text
          : showTime(sheet.spans.busy[span] / sheet.spans.count[span]);
}

/** @param {Pen} pen @param {number} hue */
const paint = ({ isDark }, hue, saturation = 58) => `hsl(${hue} ${saturation}% ${isDark ? 36 : 72}%)`;

/** @param {Pen} pen @param {number} left @param {number} right @param {number} row @param {string} text */
function write({ context, isDark }, left, right, row, text) {
    const room = Math.floor((right - left - 6) / 6.5);
    context.fillStyle = isDark ? "#e4e8ee" : "#1c2128";
    if (room > 2)
        context.fillText(
            text.length > room ? `${text.slice(0, room - 1)}…` : text,
            left + 3,
            row * LANE_ROW + 12,
            right - left - 4,
        );
}

/** Of spans within one pixel, only the first is drawn. @param {Sheet} sheet @param {Lane} lane @param {Pen} pen */
function drawSpans(sheet, lane, pen) {
    const { start, length, count } = sheet.spans,
        drawnAt = new Float64Array(lane.rows).fill(-1);
    for (const i of lane.items) {
        const left = Math.max(shareOf(pen.period, start[i]), 0) * pen.width;
        const right = Math.min(shareOf(pen.period, start[i] + length[i]), 1) * pen.width,
            row = rowOf(sheet, i);
        if (right < left || (right - left < 1 && Math.floor(left) === drawnAt[row])) continue;
        drawnAt[row] = Math.floor(left);
        const name = spanName(sheet, i);
        pen.context.fillStyle = paint(
            pen,
            lane.kind === SPAN.zone ? 30 + (hashOf(name) % 290) : lane.kind === SPAN.wait ? 2 : 212,
        );
        pen.context.fillRect(left, row * LANE_ROW, Math.max(right - left - 1, 1), LANE_ROW - 1);
        write(pen, left, right, row, count[i] > 1 ? `${count[i]} × ${name}` : name);
    }
}

/** A sample stands for the time before it, so the columns are wide enough for several. @param {Sheet} sheet @param {Lane} lane @param {Pen} pen */
function drawCpu({ cells, facts }, lane, pen) {
    const { from, to } = pen.period,
        width = Math.ceil(Math.max((4 * (to - from)) / pen.width, 4 * facts.sample_period) / facts.step) * facts.step;
    /** @type {Map<number, number>} */
    const columns = new Map();
    for (const i of lane.items) {
        const start = cells.start[i] - ((cells.start[i] - facts.from) % width);
        if (start + width > from && start < to) columns.set(start, (columns.get(start) ?? 0) + cells.cpu[i]);
    }
    pen.context.fillStyle = paint(pen, 150, 42);
    for (const [start, time] of columns) {
        const left = Math.floor(shareOf(pen.period, start) * pen.width),
            right = Math.floor(shareOf(pen.period, start + width) * pen.width);
        pen.context.fillRect(left, LANE_ROW, right - left, -Math.min(time / width, 1) * (LANE_ROW - 3));
    }
}

/** @param {Lane} lane @param {number} value */
const showLevel = (lane, value) =>
    lane.kind === SPAN.rss ? showBytes(value) : value.toLocaleString("en-US", { maximumSignificantDigits: 6 });

/** @param {Sheet} sheet @param {Lane} lane */
function plotRange({ spans }, { items }) {
    const least = items.reduce((value, i) => Math.min(value, spans.least[i]), 0);
    return [least, items.reduce((value, i) => Math.max(value, spans.most[i]), least)];
}

/** @param {Sheet} sheet @param {Lane} lane */
export const scaleOf = (sheet, lane) =>
    lane.kind < SPAN.plot
        ? ""
        : plotRange(sheet, lane)
              .map((value) => showLevel(lane, value))
              .join(" to ");

/** @param {Sheet} sheet @param {Lane} lane @param {Pen} pen */
function drawPlot(sheet, lane, pen) {
    const [least, most] = plotRange(sheet, lane),
        { spans } = sheet,
        { context } = pen;
    const heightOf = (/** @type {number} */ value) =>
        3 + (2 * LANE_ROW - 7) * (1 - (value - least) / (most - least || 1));
    context.strokeStyle = context.fillStyle = lane.kind === SPAN.rss ? "#e8923c" : "#4c8dd6";
    for (const i of lane.items) {
        const x = shareOf(pen.period, spans.start[i]) * pen.width;
        context.lineTo(x, heightOf(spans.least[i]));
        context.lineTo(x, heightOf(spans.most[i]));
        if (lane.items.length < 200) context.fillRect(x - 1.5, heightOf(spans.most[i]) - 1.5, 3, 3);
    }
    context.stroke();
}

/** @param {Sheet} sheet @param {Lane} lane @param {Pen} pen */
function drawLife(sheet, lane, pen) {
    const process = sheet.processes.get(lane.process);
    if (!process) return;
    const [left, right] = [process.start_ns, process.end_ns].map(
        (time) => Math.min(Math.max(shareOf(pen.period, time), 0), 1) * pen.width,
    );
    pen.context.fillStyle = paint(pen, 215, 8);
    pen.context.fillRect(left, 0, Math.max(right - left, +(left > 0)), LANE_ROW - 1);
    write(pen, left, right, 0, process.line);
}

/** @param {Sheet} sheet @param {Lane} lane @param {Pen} pen */
export function drawLane(sheet, lane, pen) {
    pen.context.font = "12px system-ui, sans-serif";
    (lane.kind === HEADING
        ? drawLife
        : lane.kind === CPU_LANE
          ? drawCpu
          : lane.kind >= SPAN.plot
            ? drawPlot
            : drawSpans)(sheet, lane, pen);
}

/** The nearest within `reach`, or -1. @param {Sheet} sheet @param {Lane} lane @param {number} row @param {number} time @param {number} reach */
export function spanAt(sheet, lane, row, time, reach) {
    const { start, length } = sheet.spans;
    let found = -1;
    for (const i of lane.kind < 0 ? [] : lane.items) {
        const distance = Math.max(start[i] - time, time - start[i] - length[i], 0);
        if (distance <= reach && (lane.kind !== SPAN.zone || rowOf(sheet, i) === row)) [found, reach] = [i, distance];
    }
    return found;
}

/** @param {Sheet} sheet @param {Lane} lane @param {number} span */
export function describeSpan(sheet, lane, span) {
    const { start, count, busy, least, most } = sheet.spans,
        when = `at ${showTime(start[span])}`;
    if (lane.kind >= SPAN.plot)
        return `${lane.title}\n${[...new Set([least[span], most[span]])].map((value) => showLevel(lane, value)).join(" to ")} ${when}`;
    const calls = count[span] > 1 ? ` in ${counted(count[span], ["call", "wait", "frame"][lane.kind])}` : "";
    return `${lane.kind === SPAN.frame ? lane.title : spanName(sheet, span)}\n${showTime(busy[span])}${calls} ${when}`;
}
