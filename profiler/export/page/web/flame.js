// Flame graphs, of one capture or of the difference between two.
import { branchesOf, matchingCost, sideOf, trunkOf, widthOf } from "./branches.js";
import { formatOf } from "./costs.js";
import { element, note, percent, showTip } from "./dom.js";
import { caveatNote, chosenMetric, metricChooser, searchBox } from "./filters.js";
import { fileName, hashOf, showShare, tint } from "./format.js";
import { change, setting } from "./state.js";

/** @import { Branch, Side } from "./branches.js" */
/** @import { Sheet } from "./data.js" */
/** @import { Format } from "./format.js" */
/** @import { Filter } from "./state.js" */
/** @typedef {{branch: Branch, depth: number, left: number, width: number}} Box */
/** @typedef {{sides: Side[], format: Format, isBottomUp: boolean, matches: (name: string) => boolean}} Graph */

const BOX_HEIGHT = 20,
    NARROWEST = 1 / 600,
    BOXES_MAX = 12000;

/** Names can hold any character but this one, which is a C string's end. */
const NAME_SEPARATOR = "\0";

/** @param {Branch} branch @returns {string[]} */
const pathTo = (branch) => (branch.outer ? [...pathTo(branch.outer), branch.name] : []);

/** The zoomed branch fills the width, as do those that lead to it. @param {Graph} graph */
function layOut({ sides, isBottomUp }) {
    /** @type {Box[]} */
    const boxes = [{ branch: trunkOf(sides), depth: 0, left: 0, width: 1 }];
    for (const name of setting("zoom").split(NAME_SEPARATOR)) {
        const branch = branchesOf(sides, boxes[boxes.length - 1].branch, isBottomUp).find((each) => each.name === name);
        if (!branch) break;
        boxes.push({ branch, depth: boxes.length, left: 0, width: 1 });
    }
    const zoomed = boxes.length - 1,
        whole = widthOf(boxes[zoomed].branch);
    for (let i = zoomed; i < boxes.length && boxes.length < BOXES_MAX; i++) {
        let left = boxes[i].left;
        for (const branch of branchesOf(sides, boxes[i].branch, isBottomUp)) {
            const width = widthOf(branch) / whole;
            if (width < NARROWEST) break;
            boxes.push({ branch, depth: boxes[i].depth + 1, left, width });
            left += width;
        }
    }
    return { boxes, zoomed };
}

/** @param {Graph} graph @param {Branch} branch */
function colourOf({ matches }, { name, place, values }) {
    if (matches(name)) return tint(290, 85);
    if (values.length === 2)
        return tint(
            values[1] > values[0] ? 4 : 212,
            90 * Math.sqrt(Math.abs(values[1] - values[0]) / Math.max(...values)),
        );
    if (!place || name.startsWith("[")) return tint(0, 0);
    return tint(
        [28, 205, 140, 48, 175, 70, 95, 230][hashOf(fileName(place.module)) % 8] + (hashOf(name) % 16) - 8,
        setting("search") ? 14 : 58,
    );
}

/** @param {Graph} graph @param {number[]} values */
function figuresOf({ sides, format }, values) {
    if (values.length === 1) return `${format(values[0])}, ${showShare(values[0], sides[0].total[0])}`;
    const [before, after] = values,
        share = before ? `, ${showShare(Math.abs(after - before), before)}` : "";
    return `${format(before)} → ${format(after)} (${after < before ? "−" : "+"}${format(Math.abs(after - before))}${share})`;
}

/** @param {Graph} graph @param {Branch} branch */
const describeBranch = (graph, { name, isInlined, values, place }) =>
    [name + (isInlined ? " (inlined)" : ""), figuresOf(graph, values), place?.file || place?.module]
        .filter(Boolean)
        .join("\n");

/** @param {Box[]} boxes @param {number} index @param {string} key */
function neighbourOf(boxes, index, key) {
    const { branch, depth } = boxes[index],
        step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) return boxes[index + step]?.depth === depth ? index + step : -1;
    if (key === "ArrowUp") return boxes.findIndex((box) => box.branch === branch.outer);
    return key === "ArrowDown" ? boxes.findIndex((box) => box.branch.outer === branch) : -1;
}

/** @param {Graph} graph */
function flameGraph(graph) {
    const { boxes, zoomed } = layOut(graph);
    const buttons = boxes.map(({ branch, depth, left, width }, index) =>
        element(
            "button",
            {
                id: index <= zoomed ? `box ${depth}` : undefined,
                tabindex: index === zoomed ? 0 : -1,
                value: index,
                class: `${branch.isInlined ? "inlined" : ""} ${index < zoomed ? "outer" : ""}`,
                "data-value": branch.values.join(),
                ".top": `${depth * BOX_HEIGHT}px`,
                ".left": percent(left),
                ".width": percent(width),
                ".background-color": colourOf(graph, branch),
            },
            index === 0 ? `all: ${figuresOf(graph, branch.values)}` : width > 0.015 && branch.name,
        ),
    );
    /** @param {(box: Box, event: any) => void} handle */
    const onBox = (handle) => (/** @type {any} */ event) =>
        event.target.value && handle(boxes[event.target.value], event);
    return element(
        "div",
        {
            class: "flame",
            ".height": `${(boxes[boxes.length - 1].depth + 1) * BOX_HEIGHT}px`,
            click: onBox((box, event) => {
                event.target.id = `box ${box.depth}`; // so that it keeps the focus
                change({ zoom: pathTo(box.branch).join(NAME_SEPARATOR) });
            }),
            pointermove: onBox((box, event) =>
                showTip(describeBranch(graph, box.branch), event.clientX, event.clientY),
            ),
            pointerout: () => showTip(""),
            focusin: onBox((box, { target }) => {
                const { x, y } = target.getBoundingClientRect();
                target.ariaLabel = describeBranch(graph, box.branch);
                if (target.matches(":focus-visible")) showTip(target.ariaLabel, x, y + 6);
            }),
            keydown: onBox((_, event) => {
                if (event.key === "Escape") {
                    buttons[0].focus(); // the only box that is sure to keep its id
                    change({ zoom: "" });
                }
                if (event.key.startsWith("Arrow")) event.preventDefault();
                buttons[neighbourOf(boxes, +event.target.value, event.key)]?.focus();
            }),
        },
        buttons,
    );
}

/** @param {Sheet[]} sheets @param {Filter} filter */
export function flameView(sheets, filter) {
    const metric = chosenMetric(sheets),
        search = setting("search").toLowerCase(),
        isBottomUp = setting("up") !== "";
    const sides = sheets.map((sheet) => sideOf(sheet, metric, filter));
    const matches = (/** @type {string} */ name) => search !== "" && name.toLowerCase().includes(search);
    const graph = {
        sides,
        isBottomUp,
        matches,
        format: formatOf(sheets.find((each) => each.facts.is_estimate) ?? sheets[0], metric),
    };
    const directions = ["Top down", "Bottom up"].map((title, up) =>
        element(
            "button",
            { id: title, "aria-pressed": String(+isBottomUp === up), click: () => change({ up: up || "", zoom: "" }) },
            title,
        ),
    );
    const found =
        search &&
        element(
            "span",
            { id: "found" },
            `Matches: ${figuresOf(
                graph,
                sides.map((side) => matchingCost(side, matches)),
            )}`,
        );
    const key =
        sheets.length === 2
            ? "Width is the old and the new together; red grew and blue shrank."
            : "Colours tell modules apart.";
    return [
        element("div", { class: "controls" }, metricChooser(sheets), directions, searchBox(), found),
        caveatNote(sheets[0], metric, filter),
        sides.some((side) => side.total[0] > 0) ? flameGraph(graph) : note("There is nothing here."),
        note(`${key} Inlined calls are hatched. Click or Enter zooms, the arrows move, and Escape zooms out.`),
    ];
}
