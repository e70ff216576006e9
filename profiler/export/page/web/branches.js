// The tree that a flame graph draws, in which stacks are merged by name. A branch is grown only when it is wide enough
// to be seen. It has a value for each side: one, or the old and the new.
import { selfCosts, totalCosts } from "./costs.js";
import { placeOf } from "./data.js";
import { obtain } from "./dom.js";

/** @import { Place, Sheet } from "./data.js" */
/** @import { Filter } from "./state.js" */
/** @typedef {{sheet: Sheet, self: Float64Array, total: Float64Array, callees: number[][]}} Side */
/** @typedef {{name: string, place?: Place, isInlined: boolean, values: number[], members: number[][], outer?: Branch}} Branch */

/** @param {Sheet} sheet @param {string} metric @param {Filter} filter @returns {Side} */
export function sideOf(sheet, metric, filter) {
    const self = selfCosts(sheet, metric, filter),
        total = totalCosts(sheet, self);
    /** @type {number[][]} */
    const callees = new Array(self.length);
    for (let node = 1; node < self.length; node++)
        if (total[node] > 0) (callees[sheet.nodes.parent[node]] ??= []).push(node);
    return { sheet, self, total, callees };
}

/** @param {Side[]} sides @returns {Branch} */
export const trunkOf = (sides) => ({
    name: "all",
    isInlined: false,
    values: sides.map((side) => side.total[0]),
    members: sides.map(() => [0, 0]),
});

/**
 * The members are pairs of a node and its value.
 * @param {Side} side @param {number[]} members @param {boolean} isBottomUp @param {(node: number, value: number) => void} take
 */
function eachNext({ sheet, self, total, callees }, members, isBottomUp, take) {
    for (let i = 0; i < members.length; i += 2) {
        const node = members[i];
        if (!isBottomUp) callees[node]?.forEach((callee) => take(callee, total[callee]));
        else if (node === 0) self.forEach((value, leaf) => leaf && value > 0 && take(leaf, value));
        else if (sheet.nodes.parent[node]) take(sheet.nodes.parent[node], members[i + 1]);
    }
}

/** @param {Branch} branch */
export const widthOf = (branch) => branch.values.reduce((sum, value) => sum + value, 0);

/** The widest first. @param {Side[]} sides @param {Branch} outer @param {boolean} isBottomUp */
export function branchesOf(sides, outer, isBottomUp) {
    /** @type {Map<string, Branch>} */
    const branches = new Map();
    sides.forEach((side, index) =>
        eachNext(side, outer.members[index], isBottomUp, (node, value) => {
            const place = placeOf(side.sheet, node);
            const branch = obtain(branches, place.name, () => ({
                name: place.name,
                place,
                isInlined: true,
                values: sides.map(() => 0),
                members: sides.map(() => []),
                outer,
            }));
            branch.isInlined &&= place.isInlined;
            branch.values[index] += value;
            branch.members[index].push(node, value);
        }),
    );
    return [...branches.values()].sort((a, b) => widthOf(b) - widthOf(a));
}

/** The cost of the stacks that have such a name in them. @param {Side} side @param {(name: string) => boolean} matches */
export function matchingCost({ sheet, self }, matches) {
    const ofPlace = sheet.places.map((place) => matches(place.name)),
        isUnder = new Uint8Array(self.length);
    let sum = 0;
    for (let node = 1; node < self.length; node++) {
        isUnder[node] = isUnder[sheet.nodes.parent[node]] | +ofPlace[sheet.nodes.place[node]];
        sum += isUnder[node] * self[node];
    }
    return sum;
}
