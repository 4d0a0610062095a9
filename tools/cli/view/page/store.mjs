// The page's state, and the loop that fetches the frame for it. Panels draw themselves whenever a frame has come.
import {link, writeAddress} from './address.mjs';
import {Job, Pace, RANK, holdBackground, send} from './api.mjs';
import {clamp} from './dom.mjs';
import {info, tickText} from './files.mjs';
import {endProgress, showProgress} from './progress.mjs';

/** @typedef {import('./address.mjs').Place} Place */

// After a move the next one is likely, so background work waits this long.
const SETTLE_MS = 200;

export const state = {
    /** @type {Place} */
    place: {tick: 0, node: '', plot: '', search: ''},
    playing: false,
    busy: false, // a frame is on its way
    outdated: false, // the state has changed again since the latest frame was asked for
    error: '',
    suggest: false, // the address had no selection, so the first frame may bring one
    /** @type {Frame | null} */
    frame: null,
    points: new ArrayBuffer(0),
    layers: '', // of the map
    // Which rows of the tree are wanted. `open` has the nodes and groups that the user has opened or closed.
    tree: {first: 0, count: 80, reveal: true, open: /** @type {Map<string, boolean>} */ (new Map())},
};

/** @type {((frame: Frame) => void)[]} */
const frameListeners = [];
/** @type {(() => void)[]} */
const placeListeners = [];

/** @param {(frame: Frame) => void} listener */
export const onFrame = listener => frameListeners.push(listener);
/** @param {() => void} listener called at once when the user moves, before the frame has come */
export const onPlace = listener => placeListeners.push(listener);

export function redraw() {
    for (const listener of placeListeners) listener();
    const frame = state.frame;
    if (frame) for (const listener of frameListeners) listener(frame);
}

/** @param {unknown} error */
export function report(error) {
    state.error = error instanceof Error ? error.message : String(error);
    state.playing = false;
    redraw();
}

function frameQuery() {
    const {place, tree} = state;
    const open = [...tree.open].map(([id, isOpen]) => (isOpen ? id : `!${id}`)).join();
    return {
        tick: place.tick,
        node: place.node,
        search: place.search,
        first: tree.first,
        rows: tree.count,
        reveal: tree.reveal ? 1 : '',
        suggest: state.suggest ? 1 : '',
        open,
    };
}

let pointsKey = '',
    beforeTick = NaN;
let beforeJob = new Job(RANK.before);

/** @param {Frame} frame */
function fetchBefore(frame) {
    if (frame.lacksBefore && frame.tick === beforeTick) return;
    beforeJob.cancel();
    beforeTick = frame.lacksBefore ? frame.tick : NaN;
    if (!frame.lacksBefore) return;
    beforeJob = new Job(RANK.before);
    beforeJob.ask('before', {tick: frame.tick}).then(refresh, report);
}

/**
 * Returns false if the server needs to be asked again.
 * @param {Pace} pace
 */
async function fetchFrame(pace) {
    const query = frameQuery(),
        {layers} = state,
        {slice} = pace;
    const key = `${query.tick} ${layers}`;
    const requests = [send('frame', {...query, slice})];
    if (key !== pointsKey) requests.push(send('map', {tick: query.tick, layers, slice}));
    const responses = await Promise.all(requests);
    const unfinished = responses.find(response => response.status === 202);
    if (unfinished) {
        const {progress} = /** @type {Unfinished} */ (await unfinished.json());
        pace.note(progress);
        showProgress('frame', `Playing up to tick ${tickText(query.tick)}`, progress);
        return false;
    }
    const frame = /** @type {Frame} */ (await responses[0].json());
    if (responses[1]) state.points = await responses[1].arrayBuffer();
    pointsKey = key;
    state.frame = frame;
    state.error = '';
    redraw();
    fetchBefore(frame);
    return true;
}

/** Fetches and draws the frame for the state. Changes that come meanwhile are gathered into one more fetch. */
export async function refresh() {
    state.outdated = true;
    if (state.busy) return;
    state.busy = true;
    holdBackground(Infinity);
    try {
        for (let pace = new Pace(), tick = NaN; state.outdated;) {
            if (tick !== state.place.tick) pace = new Pace();
            if (tick !== state.place.tick && !state.playing)
                showProgress('frame', `Loading tick ${tickText(state.place.tick)}`);
            tick = state.place.tick;
            state.outdated = false;
            if (await fetchFrame(pace)) endProgress('frame');
            else state.outdated = true;
        }
    } catch (error) {
        report(error);
    }
    state.busy = false;
    endProgress('frame');
    holdBackground(state.playing ? 0 : SETTLE_MS);
}

/** @param {Place} place */
export function arrive(place) {
    const {tree} = state;
    if (place.search !== state.place.search) tree.first = 0;
    if (place.node !== state.place.node || (!place.search && state.place.search)) tree.reveal = Boolean(place.node);
    state.place = place;
    for (const listener of placeListeners) listener();
    refresh();
}

/**
 * @param {Partial<Place>} change
 * @param {string} gesture as for writeAddress
 */
export function go(change, gesture = '', continuous = false) {
    const place = {...state.place, ...change};
    place.tick = clamp(place.tick, info.first, info.last);
    writeAddress(place, gesture, continuous);
    arrive(place);
}

/**
 * @param {Partial<Place>} change
 * @param {Child[]} children
 */
export const linkTo = (change, ...children) => link({...state.place, ...change}, ...children);
