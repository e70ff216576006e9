// What data.c has put into the page. Times are nanoseconds since the recording began.
import { byId } from "./dom.js";

/**
 * @typedef {{name: string, file: string, line: number, module: string, isInlined: boolean, isCaller?: boolean}} Place
 */
/** @typedef {{function: string | null, file: string | null, line: number | null, module: string | null}} StackFrame */
/** @typedef {{id: number, process: number, tid: number, name: string}} Thread */
/** @typedef {{thread: number, fiber: number, name: string}} Track */

/**
 * An entry of `limpet report --json`, and what the page needs besides.
 * @typedef {{id: number, parent_id: number | null, pid: number, name: string, line: string, ending: string,
 *     capture: string | null, start_ns: number, end_ns: number, peak_ns: number, peak_bytes: number,
 *     peak_rss_bytes: number | null, threads: object[]}} Process
 */

/**
 * @typedef {{name: string, file: string | null, line: number | null, module: string | null, count: number,
 *     total_ns: number, self_ns: number | null, p50_ns?: number, p99_ns?: number, max_ns?: number, histogram?:
 * number[], uncertain_count?: number, uncertain_total_ns?: number, uncertain_self_ns?: number}} Zone
 * @typedef {StackFrame & {thread_name: string | null, tid: number, waits: number, wait_ns: number}} Party
 * @typedef {{name: string, kind?: string, contentions: number, wait_ns: number, max_ns?: number, waiters?: Party[],
 *     holders?: Party[]}} Lock
 * @typedef {{process_id: number, tid: number, thread_name: string | null, stack: StackFrame[]}} Halt
 * @typedef {{complete: boolean, processes: Process[], zones: Zone[] | null, gpu_zones: Zone[], locks: Lock[] | null,
 *     crashes: Halt[], deadlocks: {cycle: (Halt & {lock: {name: string}})[]}[] | null,
 *     marks: {seconds: number, kind: string, text: string | null}[], warnings: {code: string, message: string}[]}}
 * Report
 * @typedef {{name: string, pool: string | null, from: number, to: number, step: number, resolution: number,
 *     min_zone: number, sample_period: number, peak_process: number, cuts_at_frames: boolean, has_deeper_zones:
 * boolean, is_estimate: boolean, metrics: string[]}} Facts
 * @typedef {{file: string, lines: Record<string, string>}} Source
 */

/** As enum lp_span_kind. */
export const SPAN = { zone: 0, wait: 1, frame: 2, plot: 3, rss: 4 };

/**
 * Turns a table that is stored row after row into its columns.
 * @template {string} Name
 * @param {number[]} numbers @param {Name[]} names
 */
function columnsOf(numbers, names) {
    const size = numbers.length / names.length;
    const columns = names.map((name, at) => {
        const column = new Float64Array(size);
        for (let row = 0; row < size; row++) column[row] = numbers[row * names.length + at];
        return [name, column];
    });
    return /** @type {Record<Name, Float64Array> & {size: number}} */ ({ ...Object.fromEntries(columns), size });
}

/**
 * @template Row
 * @param {number[]} numbers @param {number} width @param {(row: number[], index: number) => Row} make
 */
const rowsOf = (numbers, width, make) =>
    Array.from({ length: numbers.length / width }, (_, i) => make(numbers.slice(i * width, (i + 1) * width), i));

/**
 * @param {{facts: Facts, report: Report, texts: string[], sources?: Source[]} & Record<"cells" | "holdings" | "spans" |
 *     "nodes" | "zone_times" | "wait_times" | "places" | "threads" | "tracks", number[]>} raw
 */
function sheetOf(raw) {
    const { facts, report, texts } = raw,
        nodes = columnsOf(raw.nodes, ["parent", "place", "site"]);
    const isMarker = (/** @type {number} */ node) =>
        ["[kernel]", "[unsampled]"].includes(texts[raw.places[6 * nodes.place[node]]]);
    return {
        facts,
        report,
        texts,
        sources: new Map(raw.sources?.map(({ file, lines }) => [file, lines])),
        processes: new Map(report.processes.map((process) => [process.id, process])),
        cells: columnsOf(raw.cells, ["start", "thread", "node", "allocations", "bytes", "live", "cpu", "wait"]),
        holdings: columnsOf(raw.holdings, ["process", "node", "peak", "leaked"]),
        spans: columnsOf(raw.spans, ["kind", "owner", "subject", "start", "length", "count", "busy", "least", "most"]),
        nodes,
        // Other CPU time is counted some time after it was spent, so no chart has a place for it.
        isSampled: nodes.parent.map((parent, node) => +(parent > 0 || !isMarker(node))),
        zoneTimes: columnsOf(raw.zone_times, ["node", "time"]),
        waitTimes: columnsOf(raw.wait_times, ["node", "time"]),
        /** @type {Place[]} */
        places: rowsOf(raw.places, 6, ([name, file, line, module, inlined, caller]) => ({
            name: texts[name],
            file: texts[file],
            line,
            module: texts[module],
            isInlined: inlined > 0,
            isCaller: caller > 0,
        })),
        /** @type {Thread[]} */
        threads: rowsOf(raw.threads, 3, ([process, tid, name], id) => ({ id, process, tid, name: texts[name] })),
        /** @type {Track[]} */
        tracks: rowsOf(raw.tracks, 3, ([thread, fiber, name]) => ({ thread, fiber, name: texts[name] })),
    };
}

/** @typedef {ReturnType<typeof sheetOf>} Sheet */

/** One, or the old and the new. @returns {Promise<Sheet[]>} */
export async function loadSheets() {
    const text = atob(byId("data").textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return (await new Response(stream).json()).map(sheetOf);
}

/** @param {Sheet} sheet @param {number} node */
export const placeOf = (sheet, node) => sheet.places[sheet.nodes.place[node]];

/** @param {Process} process */
export const processLabel = (process) =>
    `${process.name} (${process.pid || "no pid"}${process.capture ? `, ${process.capture}` : ""})`;

/** @param {Thread} thread */
export const threadLabel = (thread) => (thread.tid ? `${thread.name || "thread"} (${thread.tid})` : "no thread");
