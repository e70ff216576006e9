// A table whose columns can be sorted, and which shows more of its rows on request.
import { element, note, percent } from "./dom.js";
import { showCount, showPlace } from "./format.js";
import { change, linkToView, numberSetting, setting } from "./state.js";

/** @import { Sheet } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Format } from "./format.js" */

/**
 * A column with a format holds numbers, and with `whole` a bar as well.
 * @template Row
 * @typedef {{title: string, value: (row: Row) => number | string | null | undefined, format?: Format, whole?: number,
 *     show?: (row: Row) => Child | Child[], width?: string, isLowerBound?: (row: Row) => boolean}} Column
 */

const ROWS_AT_A_TIME = 100;

/** @template Row @param {Column<Row>} column @param {Row} row */
function cellOf({ value, format, whole, show, isLowerBound }, row) {
    const content = value(row);
    if (!format)
        return element("td", { class: "text", title: content || undefined }, show ? show(row) : String(content ?? ""));
    if (typeof content !== "number") return element("td");
    const bar = whole ? { class: "number share", ".--share": percent(content / whole) } : { class: "number" };
    return element("td", { ...bar, "data-value": content }, `${isLowerBound?.(row) ? "≥ " : ""}${format(content)}`);
}

/** @template Row @param {Column<Row>[]} columns @param {Row[]} rows @param {HTMLElement[]} headings */
export function plainTable(columns, rows, headings = columns.map(({ title }) => element("th", {}, title))) {
    columns.forEach(({ format, width }, i) => {
        headings[i].classList.toggle("number", Boolean(format));
        headings[i].style.width = width ?? "";
    });
    const lines = rows.map((row) =>
        element(
            "tr",
            {},
            columns.map((column) => cellOf(column, row)),
        ),
    );
    return element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, lines));
}

/** Numbers go from the largest down, and texts from A up. @template Row @param {Column<Row>} column @param {Row[]} rows */
function sortedBy({ value, format }, rows) {
    const text = (/** @type {Row} */ row) => String(value(row) ?? "");
    return [...rows].sort(
        format
            ? (a, b) => Number(value(b) ?? -1) - Number(value(a) ?? -1)
            : (a, b) => +(text(a) > text(b)) - +(text(a) < text(b)),
    );
}

/** @template Row @param {Column<Row>[]} columns @param {Row[]} rows @param {string} usual the title to sort by, or "" */
export function sortableTable(columns, rows, usual) {
    if (rows.length === 0) return [note("There is nothing here.")];
    // A filter may take away the column that was chosen.
    const isThere = columns.some(({ title }) => [title, `-${title}`].includes(setting("sort")));
    const order = isThere ? setting("sort") : usual,
        isReversed = order.startsWith("-");
    const sorter = columns.find(({ title }) => title === order.slice(+isReversed));
    const sorted = sorter ? sortedBy(sorter, rows) : rows,
        limit = numberSetting("rows", ROWS_AT_A_TIME);
    const headings = columns.map((column) => {
        const click = () =>
            change({ sort: column === sorter && !isReversed ? `-${column.title}` : column.title }, false);
        const direction = column === sorter && (Boolean(column.format) === isReversed ? "ascending" : "descending");
        return element(
            "th",
            { "aria-sort": direction },
            element("button", { id: `sort ${column.title}`, click }, column.title),
        );
    });
    const more = { id: "more", class: "more", click: () => change({ rows: limit * 4 }, false) };
    return [
        plainTable(columns, (isReversed ? sorted.reverse() : sorted).slice(0, limit), headings),
        rows.length > limit && element("button", more, `Show more of the ${showCount(rows.length)} rows`),
    ];
}

/**
 * The columns for a function and for where it is, which lead to its flame graph and to its source.
 * @template Row
 * @param {Sheet} sheet @param {string} metric @param {string} title
 * @param {(row: Row) => {name: string, file: string | null, line: number | null, module: string | null}} placeIn
 * @returns {Column<Row>[]}
 */
export function placeColumns(sheet, metric, title, placeIn) {
    const showName = (/** @type {Row} */ row) =>
        element("a", { href: linkToView("flame", { metric, search: placeIn(row).name }) }, placeIn(row).name);
    const showSource = (/** @type {Row} */ row) => {
        const place = placeIn(row),
            { file, line } = place;
        if (!file || !sheet.sources.has(file)) return element("span", { class: "faint" }, showPlace(place));
        return element("a", { href: linkToView("source", { metric, file, row: line ?? "" }) }, showPlace(place));
    };
    return [
        { title, value: (row) => placeIn(row).name, show: showName },
        { title: "Source", value: (row) => showPlace(placeIn(row)), show: showSource, width: "28%" },
    ];
}
