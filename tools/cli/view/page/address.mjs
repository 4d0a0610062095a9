// What the user has chosen, which the page's address holds so that reload, back and a copied link all work.
import {element} from './dom.mjs';
import {info, parseTick, tickText} from './files.mjs';

/**
 * @typedef {object} Place
 * @property {number} tick
 * @property {string} node the selected id, or ''
 * @property {string} plot the plotted field, as ID.TYPE.FIELD with both as numbers, or ''
 * @property {string} search
 */

// Browsers refuse addresses that change too often.
const WRITE_INTERVAL_MS = 350;

/**
 * @param {string} hash
 * @returns {Place}
 */
export function readAddress(hash) {
    const query = new URLSearchParams(hash.slice(1));
    const tick = parseTick(query.get('tick') || ''),
        node = query.get('node') || '',
        plot = query.get('plot') || '';
    return {
        tick: tick === null ? info.start : tick,
        node: /^[0-9a-f]{16}$/i.test(node) ? node.toLowerCase() : '',
        plot: /^[0-9a-f]{16}\.\d+\.\d+$/.test(plot) ? plot : '',
        search: query.get('search') || '',
    };
}

/** @param {Place} place */
export function addressOf(place) {
    return `#${new URLSearchParams(Object.entries({...place, tick: tickText(place.tick)}).filter(([, text]) => text))}`;
}

/** @type {string | null} */
let unwritten = null;
let latestGesture = '',
    timer = 0;

function flush() {
    if (unwritten) history.replaceState(null, '', unwritten);
    unwritten = null;
}

/**
 * @param {Place} place
 * @param {string} gesture moves with the same one, such as a run of steps, share an entry of the history; '' never does
 * @param {boolean} continuous more moves follow at once, as in playback
 */
export function writeAddress(place, gesture, continuous) {
    if (gesture && gesture === latestGesture) {
        unwritten = addressOf(place);
        if (!continuous) flush();
        else if (!timer)
            timer = setTimeout(() => {
                timer = 0;
                flush();
            }, WRITE_INTERVAL_MS);
    } else {
        flush();
        if (addressOf(place) !== location.hash) history.pushState(null, '', addressOf(place));
    }
    latestGesture = gesture;
}

/** @param {(place: Place) => void} arrive called now, and whenever the browser goes back or forward */
export function followAddress(arrive) {
    const read = () => {
        const place = readAddress(location.hash);
        latestGesture = '';
        unwritten = addressOf(place);
        flush();
        arrive(place);
    };
    addEventListener('popstate', read);
    read();
}

/**
 * @param {Place} place
 * @param {Child[]} children
 */
export const link = (place, ...children) => element('a', {href: addressOf(place)}, ...children);
