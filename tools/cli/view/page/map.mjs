// The map: choosing its vector fields, panning, zooming and selecting.
import {shortNumber, showTip} from './canvas.mjs';
import {byId, clamp, dispatchKey, element, find, update, within} from './dom.mjs';
import {info, swatchOf, typeOf} from './files.mjs';
import {Camera, drawMap} from './map_drawing.mjs';
import {Points} from './points.mjs';
import {go, onFrame, refresh, state} from './store.mjs';

const PICK_PIXELS = 12,
    DRAG_PIXELS = 4,
    KEY_PIXELS = 40,
    MOST_LAYERS = 256;
// The names that games give to places, as opposed to velocities and directions.
const PLACE_NAME = /(^|[._])(at|pos|position|location|translation|origin|cent(er|re)|place)([._]|$)/i;

const canvas = find('#map', HTMLCanvasElement);
const plane = find('#plane', HTMLSelectElement);
const menu = find('#layers', HTMLDetailsElement);
const camera = new Camera();
let points = new Points(state.points);
let fitted = false,
    moved = false,
    following = false,
    selection = '',
    pending = 0;

/** @param {Layer} layer */
function layerName({type, field}) {
    const {name, fields} = typeOf(type);
    return `${name}.${fields[field][0]}`.replace(/[._]x$/i, '');
}

/** @param {Layer} layer */
const layerKey = layer => `${layer.type}.${layer.field}`;

/** @param {Layer[]} chosen */
function chooseLayers(chosen) {
    state.layers = chosen.slice(0, MOST_LAYERS).map(layerKey).join();
    const names = chosen.map(layerName);
    const summary = names.length > 2 ? `${names[0]} and ${names.length - 1} more` : names.join(', ');
    find('#layers summary', HTMLElement).textContent = summary || 'Choose a vector field';
    plane.hidden = !chosen.some(layer => layer.axes === 3);
    if (plane.hidden) plane.value = '01';
    fitted = moved = false;
}

export function fit() {
    const [across, along] = camera.axes.map(axis => points.extent(axis));
    moved = false;
    fitted = Boolean(across && along);
    if (across && along) {
        const width = camera.width - byId('legend').offsetWidth;
        const scale = Math.min(width / (across[1] - across[0]), camera.height / (along[1] - along[0]));
        camera.scale = Number.isFinite(scale) && scale > 0 ? 0.84 * scale : 20;
        camera.x = (across[0] + across[1]) / 2;
        camera.y = (along[0] + along[1]) / 2;
        // The legend must cover no point.
        camera.pan((width - camera.width) / 2, 0);
    }
    drawSoon();
}

/** A node's points, or those of the node that a selected component belongs to. */
function selectedPoints() {
    const node = state.frame && state.frame.node;
    const own = node ? points.find(node.id) : [],
        parent = node && node.ancestors[node.ancestors.length - 1];
    return own.length || !node || !parent || !node.parts[0].component ? own : points.find(parent.id);
}

/** Whether the map should be fitted again, since the user has left it alone and a point has gone out of sight. */
function outgrown() {
    const middle = [camera.x, camera.y],
        size = [camera.width, camera.height];
    return (
        !moved &&
        camera.axes.some((axis, i) =>
            (points.extent(axis) || []).some(value => Math.abs(value - middle[i]) * camera.scale > size[i] / 2)
        )
    );
}

function draw() {
    Object.assign(camera, {width: canvas.clientWidth, height: canvas.clientHeight, axes: [...plane.value].map(Number)});
    if (!fitted || outgrown()) fit();
    cancelAnimationFrame(pending);
    pending = 0;
    const selected = selectedPoints(),
        id = state.frame && state.frame.node ? state.frame.node.id : '';
    if (selected.length) {
        const [x, y] = camera.project(points, selected[0]);
        const hidden = x < 0 || y < 0 || x > camera.width || y > camera.height;
        if ((following || (hidden && id !== selection)) && Number.isFinite(x + y))
            camera.pan(camera.width / 2 - x, camera.height / 2 - y);
    }
    selection = id;
    drawMap(canvas, camera, points, selected);
}

function drawSoon() {
    pending = pending || requestAnimationFrame(draw);
}

function drawLegend() {
    const {counts, second} = points.census();
    update(byId('legend'), [
        ...counts.flatMap((count, type) => [
            element(
                'div',
                {},
                swatchOf({type}),
                element('bdi', {}, typeOf(type).name),
                element('span', {class: 'dim'}, count.toLocaleString('en'))
            ),
        ]),
        second && element('div', {}, element('span', {class: 'swatch in-a'}), 'as in A'),
        second && element('div', {}, element('span', {class: 'swatch in-b'}), 'as in B'),
    ]);
    byId('map-empty').hidden = points.count > 0;
}

/**
 * The nearest point within reach of a pixel, or -1.
 * @param {number} x
 * @param {number} y
 * @param {number} reach
 */
function pick(x, y, reach) {
    const [across, along] = camera.axes;
    let nearest = -1,
        least = reach * reach;
    for (let i = 0; i < points.count; i++) {
        const distance = (camera.column(points.at(i, across)) - x) ** 2 + (camera.row(points.at(i, along)) - y) ** 2;
        if (distance < least) [nearest, least] = [i, distance];
    }
    return nearest;
}

/** @param {number} index */
function select(index) {
    if (index >= 0) go({node: points.id(index)});
}

/**
 * @param {number} right
 * @param {number} down
 */
function pan(right, down) {
    if (following) toggleFollow();
    camera.pan(right, down);
    moved = true;
    drawSoon();
}

/**
 * Keeps the place under one pixel where it is.
 * @param {number} factor
 */
function zoom(factor, x = camera.width / 2, y = camera.height / 2) {
    camera.pan(camera.width / 2 - x, camera.height / 2 - y);
    camera.scale = clamp(camera.scale * factor, 1e-30, 1e9);
    camera.pan(x - camera.width / 2, y - camera.height / 2);
    moved = true;
    drawSoon();
}

export function toggleFollow() {
    following = !following;
    moved = true;
    byId('follow').setAttribute('aria-pressed', String(following));
    drawSoon();
}

/** @param {PointerEvent} event */
function hover({offsetX, offsetY}) {
    const i = pick(offsetX, offsetY, PICK_PIXELS);
    canvas.style.cursor = i < 0 ? '' : 'pointer';
    if (i < 0) return showTip(byId('map-tip'), '');
    const [x, y] = camera.project(points, i),
        at = camera.axes.map(axis => shortNumber(points.at(i, axis), 5));
    showTip(
        byId('map-tip'),
        `${typeOf(points.type(i)).name} #${points.id(i).slice(-6)} at ${at.join(', ')}`,
        x,
        y - 14
    );
}

function listenToPointer() {
    let last = [0, 0],
        dragged = false;
    // A click leaves the focus off the map, so that the arrow keys still step through time.
    canvas.onmousedown = event => event.preventDefault();
    canvas.onpointerdown = event => {
        if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
        canvas.setPointerCapture(event.pointerId);
        [last, dragged] = [[event.offsetX, event.offsetY], false];
    };
    canvas.onpointermove = event => {
        if (!canvas.hasPointerCapture(event.pointerId)) return hover(event);
        const right = event.offsetX - last[0],
            down = event.offsetY - last[1];
        dragged = dragged || Math.hypot(right, down) > DRAG_PIXELS;
        if (!dragged) return;
        last = [event.offsetX, event.offsetY];
        showTip(byId('map-tip'), '');
        pan(right, down);
    };
    canvas.onclick = event => void (dragged || select(pick(event.offsetX, event.offsetY, PICK_PIXELS)));
    canvas.onpointerleave = () => showTip(byId('map-tip'), '');
    canvas.addEventListener(
        'wheel',
        event => {
            event.preventDefault();
            showTip(byId('map-tip'), '');
            zoom(
                Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -300, 300) / 400),
                event.offsetX,
                event.offsetY
            );
        },
        {passive: false}
    );
}

function buildMenu() {
    const places = info.layers.filter(layer => PLACE_NAME.test(layerName(layer)) && !typeOf(layer.type).category);
    const chosen = places.length ? places : info.layers.slice(0, 1);
    const boxes = info.layers.map(
        layer =>
            /** @type {HTMLInputElement} */ (
                element('input', {type: 'checkbox', checked: chosen.includes(layer) && ''})
            )
    );
    update(
        find('#layers .menu', HTMLElement),
        info.layers.map((layer, i) => element('label', {}, boxes[i], element('bdi', {}, layerName(layer))))
    );
    menu.onchange = () => {
        chooseLayers(info.layers.filter((_, i) => boxes[i].checked));
        refresh();
    };
    menu.onkeydown = event => void (event.key === 'Escape' && (menu.open = false));
    addEventListener('pointerdown', event => void (within(event, '#layers') || (menu.open = false)));
    chooseLayers(chosen);
}

export function startMap() {
    if (!info.layers.length) return;
    buildMenu();
    listenToPointer();
    canvas.onfocus = canvas.onblur = drawSoon;
    canvas.onkeydown = event =>
        dispatchKey(event, {
            ArrowLeft: () => pan(KEY_PIXELS, 0),
            ArrowRight: () => pan(-KEY_PIXELS, 0),
            ArrowUp: () => pan(0, KEY_PIXELS),
            ArrowDown: () => pan(0, -KEY_PIXELS),
            '+': () => zoom(1.4),
            '=': () => zoom(1.4),
            '-': () => zoom(1 / 1.4),
            Enter: () => select(pick(camera.width / 2, camera.height / 2, Infinity)),
        });
    plane.onchange = () => {
        fitted = false;
        draw();
    };
    byId('fit').onclick = fit;
    byId('follow').onclick = toggleFollow;
    byId('flip').onclick = () => {
        camera.up = -camera.up;
        byId('flip').setAttribute('aria-pressed', String(camera.up < 0));
        draw();
    };
    new ResizeObserver(() => {
        fitted = fitted && moved;
        draw();
    }).observe(canvas);
    onFrame(() => {
        if (points.words.buffer !== state.points) showTip(byId('map-tip'), '');
        points = new Points(state.points);
        drawLegend();
        draw();
    });
}
