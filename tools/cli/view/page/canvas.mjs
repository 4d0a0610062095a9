// What the map, the plot and the timeline share.

/** @param {string} name of a colour in layout.css */
export const color = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/**
 * Clears a canvas at the screen's resolution, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function prepare(canvas) {
    const width = canvas.clientWidth,
        height = canvas.clientHeight;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    const [columns, rows] = [width, height].map(size => Math.round(size * devicePixelRatio));
    if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, {width: columns, height: rows});
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width + 1, height + 1);
    context.font = '11px Inter, system-ui, sans-serif';
    return {context, width, height};
}

/**
 * The multiples of 1, 2 or 5 times a power of ten that lie in a range, at least `gap` apart.
 * @param {number} low
 * @param {number} high
 * @param {number} gap
 */
export function gridLines(low, high, gap) {
    const power = 10 ** Math.floor(Math.log10(gap));
    const step = power * ([1, 2, 5].find(factor => factor * power >= gap) || 10);
    const first = Math.ceil(low / step);
    const count = Math.min(200, Math.floor(high / step) - first + 1);
    return Array.from({length: count > 0 ? count : 0}, (_, i) => (first + i) * step);
}

/**
 * @param {number} value
 * @param {number} digits
 */
export function shortNumber(value, digits = 10) {
    return Math.abs(value) >= 1e9 ? value.toExponential(3) : String(Number(value.toPrecision(digits)));
}

/**
 * Shows a tip above a point of its panel, or with no text hides it.
 * @param {HTMLElement} tip
 * @param {string} text
 */
export function showTip(tip, text, x = 0, y = 0) {
    tip.hidden = !text;
    tip.textContent = text;
    tip.style.left = `${x}px`;
    tip.style.top = `${y}px`;
}
