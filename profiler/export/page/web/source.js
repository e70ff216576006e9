// Lines of source, with their costs.
import { costsBy, formatOf, selfCosts, sumOf } from "./costs.js";
import { chooser, element, note } from "./dom.js";
import { caveatNote, chosenMetric, metricChooser } from "./filters.js";
import { fileName, showShare } from "./format.js";
import { change, setting } from "./state.js";
import { plainTable } from "./table.js";

/** @import { Cost } from "./costs.js" */
/** @import { Sheet } from "./data.js" */
/** @import { Format } from "./format.js" */
/** @import { Filter } from "./state.js" */
/** @import { Column } from "./table.js" */

/** @param {Record<string, string>} lines @param {Map<number, Cost>} costs @param {Format} format @param {number} whole */
function listing(lines, costs, format, whole) {
    const isNearCost = (/** @type {number} */ line) =>
        [-4, -3, -2, -1, 0, 1, 2, 3, 4].some((step) => costs.has(line + step));
    const numbers = Object.keys(lines).map(Number).filter(isNearCost);
    /** @type {Column<number>[]} */
    const columns = [
        { title: "Self", value: (line) => costs.get(line)?.self || null, format, whole },
        { title: "Total", value: (line) => costs.get(line)?.total, format, whole },
        { title: "Line", value: (line) => line, format: String },
        {
            title: "",
            value: () => "",
            show: (line) => element("span", { class: costs.has(line) ? "code" : "code faint" }, lines[line]),
        },
    ];
    const table = plainTable(columns, numbers),
        { rows } = table.tBodies[0],
        chosen = rows[numbers.indexOf(+setting("row"))];
    numbers.forEach((line, i) => rows[i].classList.toggle("gap", i > 0 && numbers[i - 1] !== line - 1));
    chosen?.classList.add("chosen");
    requestAnimationFrame(() => chosen?.scrollIntoView({ block: "center" }));
    return table;
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function sourceView([sheet], filter) {
    const metric = chosenMetric([sheet]),
        self = selfCosts(sheet, metric, filter),
        whole = sumOf(self);
    const files = costsBy(sheet, self, (place) => place.file).filter(({ place }) => sheet.sources.has(place.file));
    files.sort((a, b) => b.self - a.self || b.total - a.total);
    const file = (files.find(({ place }) => place.file === setting("file")) ?? files[0])?.place.file;
    const choices = files.map(({ place, total }) => [
        place.file,
        `${fileName(place.file)} (${showShare(total, whole)})`,
    ]);
    const lines = costsBy(sheet, self, (place) => (place.file === file ? String(place.line) : "")).filter(
        ({ place }) => place.file === file,
    );
    const costs = new Map(lines.map((cost) => [cost.place.line, cost]));
    return [
        element(
            "div",
            { class: "controls" },
            metricChooser([sheet]),
            file && [
                chooser("File", file, choices, (value) => change({ file: value, row: "" })),
                element("span", { class: "faint" }, file),
            ],
        ),
        caveatNote(sheet, metric, filter),
        file
            ? listing(sheet.sources.get(file) ?? {}, costs, formatOf(sheet, metric), whole)
            : note("None of the files at hand has a part in this."),
    ];
}
