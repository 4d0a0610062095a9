// Drawing the map through its camera.
import {color, gridLines, prepare, shortNumber} from './canvas.mjs';
import {hueOf} from './files.mjs';
import {DIFFERS, DIFFERS_BELOW, ONLY_B, SECOND_POINT} from './marks.mjs';

/** @typedef {import('./points.mjs').Points} Points */

// Past this many points in sight, drawing each as a shape takes longer than a step may.
const MOST_DISCS = 2500;

export class Camera {
    constructor() {
        this.x = this.y = 0; // the middle, in the game's units
        this.scale = 1; // pixels to a unit
        this.axes = [0, 1];
        this.up = 1; // -1 if the second axis points down
        this.width = this.height = 0;
    }

    /** @param {number} x */
    column(x) {
        return this.width / 2 + (x - this.x) * this.scale;
    }

    /** @param {number} y */
    row(y) {
        return this.height / 2 - (y - this.y) * this.scale * this.up;
    }

    /**
     * @param {Points} points
     * @param {number} i
     * @returns {[number, number]}
     */
    project(points, i) {
        return [this.column(points.at(i, this.axes[0])), this.row(points.at(i, this.axes[1]))];
    }

    /**
     * Moves what is shown by so many pixels.
     * @param {number} right
     * @param {number} down
     */
    pan(right, down) {
        this.x -= right / this.scale;
        this.y += (down / this.scale) * this.up;
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 */
function drawGrid(context, camera) {
    const {width, height, scale} = camera,
        grid = color('grid'),
        axis = color('line'),
        dim = color('dim');
    for (const x of gridLines(camera.x - width / 2 / scale, camera.x + width / 2 / scale, 56 / scale)) {
        context.fillStyle = x ? grid : axis;
        context.fillRect(Math.round(camera.column(x)), 0, 1, height);
        context.fillStyle = dim;
        const left = camera.column(x) + 4,
            label = shortNumber(x);
        if (left > 40 && left + context.measureText(label).width < width) context.fillText(label, left, height - 6);
    }
    for (const y of gridLines(camera.y - height / 2 / scale, camera.y + height / 2 / scale, 56 / scale)) {
        context.fillStyle = y ? grid : axis;
        context.fillRect(0, Math.round(camera.row(y)), width, 1);
        context.fillStyle = dim;
        if (camera.row(y) > 14 && camera.row(y) < height - 18) context.fillText(shortNumber(y), 6, camera.row(y) - 4);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {[number, number]} at
 * @param {number} radius
 */
function circle(context, at, radius) {
    context.beginPath();
    context.arc(at[0], at[1], radius, 0, 2 * Math.PI);
}

const layer = document.createElement('canvas');
let image = new ImageData(1, 1);

/**
 * Sets pixels directly, a square for each point.
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Points} points
 * @param {{indices: number[], fill: string, size: number}[]} batches
 */
function drawSquares(context, camera, points, batches) {
    const {width, height} = context.canvas;
    if (image.width !== width || image.height !== height) {
        image = new ImageData(width, height);
        Object.assign(layer, {width, height});
    }
    const pixels = new Uint32Array(image.data.buffer).fill(0);
    const across = camera.axes[0],
        along = camera.axes[1],
        ratio = devicePixelRatio;
    for (const {indices, fill, size} of batches) {
        const bytes = Uint8Array.of(...[1, 3, 5].map(at => parseInt(fill.slice(at, at + 2), 16)), 255);
        const [pixel] = new Uint32Array(bytes.buffer),
            side = Math.round(size * ratio);
        for (const i of indices) {
            const left = (camera.column(points.at(i, across)) * ratio - (side - 1) / 2) | 0;
            const top = (camera.row(points.at(i, along)) * ratio - (side - 1) / 2) | 0;
            for (let y = Math.max(0, top); y < Math.min(height, top + side); y++) {
                for (let x = Math.max(0, left); x < Math.min(width, left + side); x++) pixels[y * width + x] = pixel;
            }
        }
    }
    /** @type {CanvasRenderingContext2D} */ (layer.getContext('2d')).putImageData(image, 0, 0);
    context.drawImage(layer, 0, 0, camera.width, camera.height);
}

/**
 * Draws the first file's place of a node as a disc, and the second's as a ring, with a line between them.
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Points} points
 * @param {number[]} differing
 */
function drawDifferences(context, camera, points, differing) {
    const a = color('a'),
        b = color('b'),
        halo = color('differs');
    for (const i of differing) {
        const at = camera.project(points, i),
            marks = points.marks(i);
        if (marks & SECOND_POINT) {
            context.strokeStyle = b;
            context.lineWidth = 2;
            circle(context, at, 7);
            context.stroke();
        } else {
            context.fillStyle = halo;
            context.globalAlpha = 0.22;
            circle(context, at, 13);
            context.fill();
            context.globalAlpha = 1;
            context.fillStyle = a;
            circle(context, at, 4.5);
            context.fill();
        }
        if (marks & SECOND_POINT && !(marks & ONLY_B)) {
            context.lineWidth = 1;
            context.beginPath();
            context.moveTo(...camera.project(points, i - 1));
            context.lineTo(...at);
            context.stroke();
        }
    }
}

/**
 * Lists the points in sight: those that differ between two files, and the others by type, the most numerous first.
 * @param {Camera} camera
 * @param {Points} points
 */
function sortOut(camera, points) {
    const [across, along] = camera.axes,
        margin = 14;
    /** @type {number[][]} */
    const byType = [];
    const differing = [];
    for (let i = 0; i < points.count; i++) {
        const x = camera.column(points.at(i, across)),
            y = camera.row(points.at(i, along)),
            type = points.type(i);
        if (!(x > -margin && x < camera.width + margin && y > -margin && y < camera.height + margin)) continue;
        if (points.marks(i) & (DIFFERS | DIFFERS_BELOW)) differing.push(i);
        else (byType[type] || (byType[type] = [])).push(i);
    }
    const groups = byType.flatMap((indices, type) => [{indices, fill: hueOf(type)}]);
    return {differing, groups: groups.sort((p, q) => q.indices.length - p.indices.length)};
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {Points} points
 * @param {number[]} selected
 */
export function drawMap(canvas, camera, points, selected) {
    const {context, width, height} = prepare(canvas);
    if (!width || !height) return;
    drawGrid(context, camera);
    const {differing, groups} = sortOut(camera, points);
    const crowded = differing.length > MOST_DISCS / 5;
    const seen = groups.reduce((sum, group) => sum + group.indices.length, differing.length);
    const size = Math.max(1, Math.min(4, Math.sqrt((width * height) / seen) * 0.45));
    const dense = groups.filter(group => group.indices.length > MOST_DISCS);
    const squares = dense.map(group => ({...group, size}));
    for (const side of crowded ? [0, 1] : []) {
        const indices = differing.filter(i => Boolean(points.marks(i) & SECOND_POINT) === Boolean(side));
        squares.push({indices, fill: color('ab'[side]), size: size + 1 - side});
    }
    // Numerous types are small and faint, so that a few players stand out from a crowd, and so do differences.
    const strength = differing.length && !crowded ? 0.5 : 1;
    context.globalAlpha = strength * (crowded ? 1 : 0.7);
    if (squares.length) drawSquares(context, camera, points, squares);
    for (const {indices, fill} of groups.slice(dense.length)) {
        context.fillStyle = fill;
        context.globalAlpha = strength * (indices.length > 500 ? 0.45 : 1);
        for (const i of indices) {
            circle(context, camera.project(points, i), indices.length > 500 ? 1.7 : indices.length > 12 ? 3 : 4.5);
            context.fill();
        }
    }
    context.globalAlpha = 1;
    if (!crowded) drawDifferences(context, camera, points, differing);
    context.strokeStyle = context.fillStyle = color('text');
    context.lineWidth = 1.5;
    for (const i of selected) {
        circle(context, camera.project(points, i), 11);
        context.stroke();
    }
    if (canvas.matches(':focus-visible')) {
        context.fillRect(width / 2 - 7, height / 2, 15, 1);
        context.fillRect(width / 2, height / 2 - 7, 1, 15);
    }
}
