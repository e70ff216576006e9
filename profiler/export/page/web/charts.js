// What the charts over time share: their axis, their areas, and the selecting of a range.
import { element, percent, shape } from "./dom.js";
import { change, hasRange } from "./state.js";

/** @import { Sheet } from "./data.js" */
/** @import { Filter } from "./state.js" */
/** @typedef {{from: number, to: number}} Period */

/** @param {Sheet} sheet @returns {Period} */
export const wholePeriod = ({ facts }) => ({ from: facts.from, to: Math.max(facts.to, facts.from + facts.step) });

/** @param {Period} period @param {number} time */
export const shareOf = ({ from, to }, time) => (time - from) / (to - from);

/** @param {Period} period */
export function timeAxis(period) {
    const length = period.to - period.from,
        power = 10 ** Math.floor(Math.log10(length / 10));
    const step = Math.max(1, power * ([1, 2, 5].find((factor) => length / (factor * power) <= 10) ?? 10));
    const [size, unit] = period.to >= 2e9 ? [1e9, "s"] : [1e6, "ms"];
    const digits = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9)),
        ticks = [];
    for (let time = Math.ceil(period.from / step) * step; shareOf(period, time) < 0.94; time += step)
        ticks.push(
            element("span", { ".left": percent(shareOf(period, time)) }, `${(time / size).toFixed(digits)} ${unit}`),
        );
    return element("div", { class: "axis" }, ticks);
}

/** Costs are known by slice, so a range has whole ones. @param {Sheet} sheet @param {number} from @param {number} to */
export function selectRange({ facts }, from, to) {
    const first = Math.max(0, Math.floor((from - facts.from) / facts.step)),
        end = Math.ceil((to - facts.from) / facts.step);
    const last = facts.from + Math.max(end, first + 1) * facts.step;
    change({ from: first ? facts.from + first * facts.step : "", to: last > facts.to ? "" : last });
}

/**
 * Shows the filter's range on the chart, and lets a drag choose another.
 * @param {HTMLElement} chart @param {Sheet} sheet @param {Filter} filter @param {Period} period
 * @param {(time: number, event: PointerEvent) => void} [click]
 */
export function makeSelectable(chart, sheet, filter, period, click) {
    const box = element("div", { class: "selection" });
    const cover = (/** @type {number[]} */ ...times) => {
        const [left, right] = times
            .map((time) => Math.min(Math.max(shareOf(period, time), 0), 1))
            .sort((a, b) => a - b);
        Object.assign(box.style, { left: percent(left), width: percent(right - left) });
        chart.append(box);
    };
    if (hasRange(filter) && filter.from < period.to && filter.to > period.from) cover(filter.from, filter.to);
    chart.classList.add("selectable");
    chart.addEventListener("pointerdown", (down) => {
        if (down.button !== 0) return;
        const start = timeAt(chart, period, down);
        chart.setPointerCapture(down.pointerId);
        chart.onpointermove = (event) =>
            Math.abs(event.clientX - down.clientX) > 3 && cover(start, timeAt(chart, period, event));
        chart.onpointerup = (event) => {
            const end = timeAt(chart, period, event);
            chart.onpointermove = chart.onpointerup = null;
            if (Math.abs(event.clientX - down.clientX) > 3)
                selectRange(sheet, Math.min(start, end), Math.max(start, end));
            else click?.(start, event);
        };
    });
    return chart;
}

/** @param {Element} chart @param {Period} period @param {MouseEvent} event */
export function timeAt(chart, { from, to }, event) {
    const { left, width } = chart.getBoundingClientRect();
    return from + ((event.clientX - left) / width) * (to - from);
}

/** Equal columns of whole slices. @param {Sheet} sheet @param {number} most */
export function columnsOver(sheet, most) {
    const { from, to } = wholePeriod(sheet),
        { step } = sheet.facts;
    const width = Math.ceil((to - from) / most / step) * step,
        count = Math.floor((to - from) / width) + 1;
    const at = (/** @type {number} */ time) => Math.min(Math.max(Math.floor((time - from) / width), 0), count - 1);
    return { width, count, at, extent: (to - from) / width };
}

/**
 * The first series is at the bottom.
 * @param {{values: Float64Array, colour: string}[]} series @param {number} extent in columns @param {number} top @param {number} height
 */
export function stackedAreas(series, extent, top, height) {
    const level = new Float64Array(series[0]?.values.length ?? 0);
    const areas = series.map(({ values, colour }) => {
        const steps = Array.from(
            values,
            (value, i) => `V${(1000 * (1 - (level[i] += value) / (top || 1))).toFixed(1)}H${i + 1}`,
        );
        return shape("path", { d: `M0 1000${steps.join("")}V1000Z`, ".fill": colour });
    });
    return shape("svg", { viewBox: `0 0 ${extent} 1000`, preserveAspectRatio: "none", height }, areas.reverse());
}
