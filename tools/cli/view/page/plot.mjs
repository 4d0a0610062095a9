// One field over time, and jumping to the ticks in which it changes.
import {Job, RANK} from './api.mjs';
import {color, gridLines, prepare, shortNumber} from './canvas.mjs';
import {byId, clamp, element, find, update} from './dom.mjs';
import {info, main, nameText, sideBadge, tickText, typeOf} from './files.mjs';
import {jump} from './playback.mjs';
import {endProgress, showProgress} from './progress.mjs';
import {PRESENT, UNKNOWN, changeAfter, changeUpTo, scan} from './series.mjs';
import {onFrame, onPlace, report, state} from './store.mjs';

/**
 * @typedef {{side: number, samples: Sample[], until: number}} Curve
 * @typedef {{key: string, job: Job, from: number, to: number, curves: Curve[], seeking: number}} Plot
 */

const LEFT = 62,
    RIGHT = 22,
    TOP = 32,
    BOTTOM = 20;
const QUICK_NODE_TICKS = 2e7; // a replay of up to so many nodes times ticks is plotted whole at first

const canvas = find('#graph', HTMLCanvasElement);
const span = find('#span', HTMLSelectElement);
/** @type {Plot | null} */
let plot = null;
/** @type {Job | null} */
let search = null;
/** @type {number | null} */
let hovered = null;
let owner = '',
    note = '',
    spanChosen = false;

function plottedField() {
    const [node, type, field] = state.place.plot.split('.');
    const found = state.place.plot && !main.snapshot ? typeOf(Number(type)).fields[Number(field)] : undefined;
    return found && {query: {node, field}, name: `${typeOf(Number(type)).name}.${found[0]}`, kind: found[1]};
}

const replaySides = () => info.files.flatMap((file, side) => (file.snapshot ? [] : [side]));

/** Starts anew if the field or the span is another, or if the tick has left the plot. */
function renew() {
    const field = plottedField(),
        {tick} = state.place,
        key = `${state.place.plot} ${span.value}`;
    if (plot && field && plot.key === key && tick >= plot.from && tick <= plot.to) return;
    if (plot) plot.job.cancel();
    plot = null;
    if (!field) return;
    const ticks = Math.min(Number(span.value) * info.rate || Infinity, info.last - info.first);
    const from = clamp(tick - Math.floor(ticks / (state.playing ? 10 : 2)), info.first, info.last - ticks);
    const curves = replaySides().map(side => ({side, samples: /** @type {Sample[]} */ ([]), until: from}));
    const made = (plot = {key, job: new Job(RANK.plot), from, to: from + ticks, curves, seeking: 0});
    made.job.onSeek = progress => {
        made.seeking = progress;
        draw();
    };
    (async () => {
        for (const curve of curves) {
            await scan(made.job, {...field.query, side: curve.side}, made.from, made.to, (samples, until) => {
                Object.assign(curve, {samples, until});
                draw();
            });
        }
    })().catch(report);
}

/**
 * The value as the fields show it, if they do. That is exact, while a sample is a double.
 * @param {number} side
 * @param {number} tick
 */
function shownText(side, tick) {
    const {frame} = state,
        [id, , field] = state.place.plot.split('.');
    if (!frame || !frame.node || frame.sides[side].tick !== tick || frame.sides[side].diverged) return null;
    const part = frame.node.parts.find(other => other.id === id),
        version = part && (side ? part.b : part.a);
    return version ? version.values[Number(field)] : null;
}

/**
 * @param {Curve} curve
 * @param {number} tick
 */
function valueText({side, samples, until}, tick) {
    const exact = shownText(side, tick);
    if (exact !== null) return exact;
    let sample = null;
    for (let i = 0; i < samples.length && samples[i][0] <= tick && tick <= until; i++) sample = samples[i];
    if (!sample) return '…';
    if (sample[1] !== PRESENT) return sample[1] === UNKNOWN ? 'not reproduced' : 'absent';
    return sample[2] === null ? '' : Number.isInteger(sample[2]) ? String(sample[2]) : shortNumber(sample[2], 8);
}

/** @param {Curve[]} curves */
function rangeOf(curves) {
    let low = Infinity,
        high = -Infinity;
    for (const {samples} of curves) {
        for (const [, , value] of samples) {
            if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
        }
    }
    const margin = (high - low) * 0.08 || Math.max(1, Math.abs(low) * 1e-6);
    return low > high ? null : [low - margin, high + margin];
}

/**
 * Draws each value as a level that holds until the next change, with one stroke for all the changes within a pixel.
 * @param {CanvasRenderingContext2D} context
 * @param {Curve} curve
 * @param {(tick: number) => number} xOf
 * @param {(value: number) => number} yOf
 */
function drawCurve(context, {samples, until}, xOf, yOf) {
    let column = NaN,
        top = 0,
        bottom = 0,
        joined = false;
    context.beginPath();
    samples.forEach(([tick, , value], i) => {
        if (value === null) return void (joined = false);
        const x = xOf(tick),
            y = yOf(value),
            last = i + 1 === samples.length;
        const end = xOf(last ? until : samples[i + 1][0]);
        [top, bottom] = Math.floor(x) === column ? [Math.min(top, y), Math.max(bottom, y)] : [y, y];
        column = Math.floor(x);
        if (!last && Math.floor(end) === column && samples[i + 1][2] !== null) return;
        if (!joined) context.moveTo(x, top);
        for (const level of [top, bottom, y]) context.lineTo(x, level);
        context.lineTo(Math.max(end, x + 0.1), y);
        joined = true;
    });
    context.stroke();
}

/** @param {Plot} shown */
function drawGraph({from, to, curves}) {
    const {context, width, height} = prepare(canvas),
        range = rangeOf(curves);
    const [low, high] = range || [0, 1],
        floor = height - BOTTOM,
        ticks = Math.max(1, to - from);
    /** @param {number} tick */
    const xOf = tick => LEFT + ((tick - from) / ticks) * (width - LEFT - RIGHT);
    /** @param {number} value */
    const yOf = value => floor - ((value - low) / (high - low)) * (floor - TOP);
    const grid = color('line'),
        dim = color('dim');
    context.textAlign = 'right';
    for (const value of range ? gridLines(low, high, ((high - low) * 22) / (floor - TOP)) : []) {
        context.fillStyle = grid;
        context.fillRect(LEFT, Math.round(yOf(value)), width - LEFT - RIGHT, 1);
        context.fillStyle = dim;
        context.fillText(shortNumber(value), LEFT - 7, yOf(value) + 4, LEFT - 9);
    }
    context.textAlign = 'center';
    context.fillStyle = dim;
    const labelWidth = 30 + 8 * tickText(to).length;
    for (const tick of gridLines(from, to, Math.max(1, (ticks * labelWidth) / width)))
        context.fillText(tickText(tick), xOf(tick), height - 6);
    context.lineJoin = context.lineCap = 'round';
    for (const curve of curves) {
        context.strokeStyle = context.fillStyle = color(info.files.length > 1 ? 'ab'[curve.side] : 'accent');
        context.lineWidth = curve.side < curves.length - 1 ? 3 : 1.5;
        drawCurve(context, curve, xOf, yOf);
        // An id or a text has no height, so its changes are strokes.
        const changes = range ? [] : curve.samples.slice(1).map(([tick]) => Math.round(xOf(tick)));
        for (const x of new Set(changes)) context.fillRect(x, TOP + 10, 2, floor - TOP - 20);
    }
    context.fillStyle = color('faint');
    if (hovered !== null) context.fillRect(Math.round(xOf(hovered)), TOP, 1, floor - TOP);
    context.fillStyle = color('text');
    context.fillRect(Math.round(xOf(state.place.tick)), TOP - 3, 1, floor - TOP + 3);
}

/** @param {Plot} shown */
function statusOf({curves, from, to, seeking}) {
    const done = curves.reduce((sum, curve) => sum + curve.until - from, 0) / curves.length / Math.max(1, to - from);
    if (!curves[0].samples.length) return `Playing up to the plot… ${Math.floor(100 * seeking)}%`;
    if (done < 1 && to > from) return `Plotting… ${Math.floor(100 * done)}%`;
    return note || (main.playable ? '' : 'Keyframes only');
}

function draw() {
    const field = plottedField();
    if (byId('plot').hidden) return;
    renew();
    byId('plot-empty').hidden = Boolean(field);
    canvas.hidden = !field;
    for (const id of ['next-change', 'previous-change']) find(`#${id}`, HTMLButtonElement).disabled = !field;
    if (!plot || !field) return update(byId('plot-title'), []);
    const tick = hovered === null ? state.place.tick : hovered;
    drawGraph(plot);
    update(byId('plot-title'), [
        element('bdi', {}, owner && element('span', {class: 'dim'}, `${owner} `), element('b', {}, field.name)),
        ...plot.curves.map(curve =>
            element(
                'span',
                {class: 'mono'},
                info.files.length > 1 && sideBadge(curve.side),
                ` ${valueText(curve, tick)}`
            )
        ),
        element('span', {class: 'dim'}, `at ${tickText(tick)}`),
        element('span', {class: 'gap'}),
        element('span', {class: 'dim', id: 'plot-status'}, statusOf(plot)),
    ]);
}

/** Returns whether there was a jump to stop. */
export function stopJump() {
    const running = search !== null;
    if (search) search.cancel();
    search = null;
    endProgress('jump');
    return running;
}

/** @param {number} direction */
export async function jumpToChange(direction) {
    const field = plottedField(),
        {tick} = state.place;
    if (!field) return;
    jump(undefined, 'step');
    const job = (search = new Job(RANK.jump)),
        query = {...field.query, side: replaySides()[0]};
    /** @param {number} share */
    const onProgress = share => showProgress('jump', `Looking for a change of ${field.name} (Esc stops)`, share);
    job.onSeek = onProgress;
    onProgress(0);
    try {
        const change =
            direction > 0
                ? await changeAfter(job, query, tick, onProgress)
                : await changeUpTo(job, query, tick - 1, onProgress).then(found => found && found.after);
        if (change) jump(change[0]);
        else note = `No ${direction > 0 ? 'later' : 'earlier'} change`;
    } catch (error) {
        report(error);
    }
    stopJump();
    draw();
}

/** @param {MouseEvent} event */
function tickAt(event) {
    const share = clamp((event.offsetX - LEFT) / (canvas.clientWidth - LEFT - RIGHT), 0, 1);
    return plot && Math.round(plot.from + share * (plot.to - plot.from));
}

/** @param {Frame} frame */
function noteFrame({node, sides}) {
    if (!spanChosen)
        span.value = !main.playable || sides[0].nodes * (info.last - info.first) < QUICK_NODE_TICKS ? '0' : '10';
    spanChosen = true;
    if (node && node.parts.some(part => state.place.plot.startsWith(part.id))) {
        owner = nameText((node.parts[0].component && node.ancestors[node.ancestors.length - 1]) || node.parts[0]);
    }
    draw();
}

export function startPlot() {
    let place = state.place;
    span.onchange = draw;
    byId('next-change').onclick = () => jumpToChange(1);
    byId('previous-change').onclick = () => jumpToChange(-1);
    canvas.onclick = event => void (plot && jump(Number(tickAt(event))));
    canvas.onpointermove = canvas.onpointerleave = event => {
        hovered = event.type === 'pointermove' ? tickAt(event) : null;
        draw();
    };
    new ResizeObserver(() => spanChosen && draw()).observe(canvas);
    onPlace(() => {
        if (place === state.place) return;
        if (place.plot !== state.place.plot) owner = '';
        place = state.place;
        note = '';
        stopJump();
    });
    onFrame(noteFrame);
}
