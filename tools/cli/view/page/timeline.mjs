// The track: keyframes, commands, joins and leaves, the selection's life, and where two files part.
import {Job, RANK} from './api.mjs';
import {color, prepare, showTip} from './canvas.mjs';
import {byId, clamp, find} from './dom.mjs';
import {info, keyframes, main, tickText, timeText} from './files.mjs';
import {lifeSpan} from './life.mjs';
import {jump} from './playback.mjs';
import {onPlace, report, state} from './store.mjs';

const MARGIN = 10,
    TRACK_Y = 27,
    SNAP_PIXELS = 4;
const KINDS = [
    {bit: 1, name: 'command', color: 'command', height: 6},
    {bit: 2, name: 'join', color: 'join', height: 12},
    {bit: 4, name: 'leave', color: 'b', height: 12},
];
const LABEL_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

const canvas = find('#track', HTMLCanvasElement);
/** @type {[tick: number, kinds: number][]} */
const events = [];

const length = () => Math.max(1, info.last - info.first);

/**
 * @param {CanvasRenderingContext2D} context
 * @param {(tick: number) => number} xOf
 * @param {number} width
 */
function drawLabels(context, xOf, width) {
    const least = ((length() / info.rate) * 56) / width;
    const seconds = LABEL_SECONDS.find(gap => gap >= least) || 3600 * Math.ceil(least / 3600);
    context.fillStyle = color('dim');
    for (let tick = info.first; tick <= info.last; tick += seconds * info.rate) {
        context.textAlign = tick === info.first ? 'left' : xOf(tick) > width - 20 ? 'right' : 'center';
        context.fillText(timeText(tick), xOf(tick), 52);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {(tick: number) => number} xOf
 */
function drawMarks(context, xOf) {
    /**
     * @param {number[]} ticks
     * @param {number} top
     * @param {number} width
     * @param {number} height
     */
    const marks = (ticks, top, width, height) => {
        for (const x of new Set(ticks.map(tick => Math.round(xOf(tick)))))
            context.fillRect(x - (width >> 1), top, width, height);
    };
    context.fillStyle = color('dim');
    marks(keyframes, TRACK_Y + 5, 1, 7);
    for (const kind of KINDS) {
        context.fillStyle = color(kind.color);
        marks(
            events.filter(([, kinds]) => kinds & kind.bit).map(([tick]) => tick),
            TRACK_Y - 6 - kind.height,
            2,
            kind.height
        );
    }
}

// An hour can have a command in every tick, so the marks are drawn once and kept.
const backdrop = document.createElement('canvas');
let backdropKey = '';

function draw() {
    const {context, width, height} = prepare(canvas),
        {tick} = state.place;
    if (!width) return;
    /** @param {number} at */
    const xOf = at => MARGIN + ((clamp(at, info.first, info.last) - info.first) / length()) * (width - 2 * MARGIN);
    /**
     * @param {string} name
     * @param {number} from
     * @param {number} to
     */
    const band = (name, from, to, top = TRACK_Y - 2, thickness = 4) => {
        context.fillStyle = color(name);
        context.fillRect(xOf(from), top, Math.max(1, xOf(to) - xOf(from)), thickness);
    };
    const span = lifeSpan();
    if (span && span[1] - span[0] < length()) band('selected', span[0], span[1], 6, 34);
    const key = `${canvas.width} ${events.length} ${color('dim')}`;
    if (key !== backdropKey) {
        Object.assign(backdrop, {width: canvas.width, height: canvas.height});
        const kept = /** @type {CanvasRenderingContext2D} */ (backdrop.getContext('2d'));
        kept.scale(devicePixelRatio, devicePixelRatio);
        kept.font = context.font;
        drawLabels(kept, xOf, width);
        drawMarks(kept, xOf);
        backdropKey = key;
    }
    context.drawImage(backdrop, 0, 0, width, height);
    band('faint', info.first, info.last);
    band('accent', info.first, tick);
    if (info.parting) {
        band('differs', info.parting.tick, info.last);
        context.fillRect(xOf(info.parting.tick) - 1, 5, 2, 35);
    }
    context.fillStyle = color('text');
    context.strokeStyle = color('page');
    context.lineWidth = 2;
    context.beginPath();
    context.arc(xOf(tick), TRACK_Y, 7, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
    canvas.setAttribute('aria-valuenow', tickText(tick));
}

/**
 * The tick under the pointer. Above the track it snaps to a near event, and below it to a near keyframe.
 * @param {PointerEvent} event
 */
function tickAt(event) {
    const ticksAPixel = length() / (canvas.clientWidth - 2 * MARGIN);
    const exact = clamp(Math.round(info.first + (event.offsetX - MARGIN) * ticksAPixel), info.first, info.last);
    const above = event.offsetY < TRACK_Y - 5,
        below = event.offsetY > TRACK_Y + 5;
    const marks = above ? events.map(([tick]) => tick) : below || !main.playable ? keyframes : [];
    const nearest = marks.reduce(
        (best, tick) => (Math.abs(tick - exact) < Math.abs(best - exact) ? tick : best),
        Infinity
    );
    const reach = main.playable || above ? SNAP_PIXELS * ticksAPixel : length();
    return Math.abs(nearest - exact) <= reach ? nearest : exact;
}

/** @param {number} tick */
function describe(tick) {
    const [, kinds] = events.find(([at]) => at === tick) || [tick, 0];
    const names = KINDS.filter(kind => kinds & kind.bit).map(kind => kind.name);
    return [
        `Tick ${tickText(tick)}`,
        timeText(tick, 2),
        ...(keyframes.includes(tick) ? ['keyframe'] : []),
        ...names,
    ].join(' · ');
}

// Events are loaded in the background. A step that needs later ones waits for them, unless the user moves meanwhile.
let loadedUntil = -1,
    waitingStep = 0;

/** @param {number} direction */
export function stepEvent(direction) {
    const beyond = events.filter(([tick]) => (tick - state.place.tick) * direction > 0);
    const known = direction > 0 ? beyond.length > 0 || loadedUntil >= info.last : loadedUntil >= state.place.tick - 1;
    waitingStep = known ? 0 : direction;
    if (known && beyond.length) jump(beyond[direction > 0 ? 0 : beyond.length - 1][0], 'step');
}

async function loadEvents() {
    const job = new Job(RANK.events);
    for (let from = info.first; from <= info.last;) {
        /** @type {{events: [number, number][], until: number}} */
        const slice = await job.ask('events', {from});
        for (const event of slice.events) events.push(event);
        loadedUntil = slice.until;
        from = slice.until + 1;
        draw();
        if (waitingStep) stepEvent(waitingStep);
    }
}

export function startTimeline() {
    canvas.setAttribute('aria-valuemin', tickText(info.first));
    canvas.setAttribute('aria-valuemax', tickText(info.last));
    let drags = 0;
    canvas.onpointerdown = event => {
        if (event.button !== 0) return;
        canvas.setPointerCapture(event.pointerId);
        jump(tickAt(event), `drag ${++drags}`);
    };
    canvas.addEventListener('lostpointercapture', () => jump(undefined, `drag ${drags}`));
    canvas.onpointermove = event => {
        const tick = tickAt(event);
        showTip(byId('track-tip'), describe(tick), clamp(event.offsetX, 0, canvas.clientWidth), 0);
        if (canvas.hasPointerCapture(event.pointerId) && tick !== state.place.tick) jump(tick, `drag ${drags}`, true);
    };
    canvas.onpointerleave = () => showTip(byId('track-tip'), '');
    new ResizeObserver(draw).observe(canvas);
    let shownTick = state.place.tick;
    onPlace(() => {
        if (shownTick !== state.place.tick) waitingStep = 0;
        shownTick = state.place.tick;
        draw();
    });
    loadEvents().catch(report);
}
