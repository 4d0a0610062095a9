// Finds out in the background when the selected node was born and disposed.
import {Job, RANK} from './api.mjs';
import {element} from './dom.mjs';
import {info, keyframes, main, tickText} from './files.mjs';
import {ABSENT, PRESENT, changeAfter, changeUpTo, scan} from './series.mjs';
import {linkTo, redraw, report} from './store.mjs';

/**
 * A tick; or 'never' within the timeline; or 'unknown', where the game does not reproduce the replay.
 * @typedef {number | 'never' | 'unknown' | 'pending'} Bound
 * @typedef {{id: string, job: Job, born: Bound, disposed: Bound, missing: boolean, share: number}} Life
 */

/** @type {Life | null} */
let life = null;

/**
 * How many of the keyframes, from the first of the list on, hold the node. Loading a few is far quicker than playing.
 * @param {Job} job
 * @param {Query} query
 * @param {number[]} ticks
 */
async function countHolding(job, query, ticks) {
    let low = 0;
    // The farthest goes first, since many nodes live throughout.
    for (let high = ticks.length, probe = high - 1; low < high; probe = (low + high) >> 1) {
        const [[, presence]] = await scan(job, {...query, keyframes: 1}, ticks[probe], ticks[probe], () => {});
        if (presence === PRESENT) low = probe + 1;
        else high = probe;
    }
    return low;
}

/**
 * @param {Life} found
 * @param {Query} query
 * @param {number} tick at which the node exists
 * @param {boolean} livesOnce false for a component, which has the same id each time that it is added
 * @param {(share: number) => void} onProgress
 */
async function findBounds(found, query, tick, livesOnce, onProgress) {
    /** @param {number[]} ticks */
    const farthest = async ticks => [tick, ...ticks][livesOnce ? await countHolding(found.job, query, ticks) : 0];
    if (found.born === 'pending') {
        const start = await farthest(keyframes.filter(keyframe => keyframe < tick).reverse());
        const change = await changeUpTo(found.job, query, start, onProgress);
        found.born = !change ? 'never' : change.before[1] === ABSENT ? change.after[0] : 'unknown';
    }
    if (found.disposed === 'pending') {
        const start = await farthest(keyframes.filter(keyframe => keyframe > tick));
        const change = await changeAfter(found.job, query, start, onProgress);
        found.disposed = !change ? 'never' : change[1] === ABSENT ? change[0] : 'unknown';
    }
}

/**
 * @param {Life} found
 * @param {Frame} frame
 * @param {Part | undefined} part the node, if the frame has it
 */
async function investigate(found, frame, part) {
    const side = (part && !part.a) || info.files[0].snapshot ? 1 : 0;
    const query = {side, node: found.id},
        tick = Math.max(info.first, frame.sides[side].tick);
    /** @param {number} share */
    const onProgress = share => {
        found.share = share;
        const shown = document.getElementById('life-share');
        if (shown) shown.textContent = shareText(share);
    };
    if (part) return findBounds(found, query, tick, !part.component, onProgress);
    const disposal = await changeUpTo(found.job, query, tick, onProgress);
    if (disposal && disposal.before[1] === PRESENT) {
        found.disposed = disposal.after[0];
        return findBounds(found, query, disposal.before[0], false, onProgress);
    }
    const birth = await changeAfter(found.job, query, tick, onProgress);
    found.missing = !birth || birth[1] !== PRESENT;
    if (!birth || found.missing) return;
    found.born = birth[0];
    return findBounds(found, query, birth[0], false, onProgress);
}

/**
 * Whether the node is there in a tick that lies outside the life that was found, as a component can be.
 * @param {Life} known
 * @param {number} tick
 */
function livesAgain(known, tick) {
    return (
        (typeof known.born === 'number' && tick < known.born) ||
        (typeof known.disposed === 'number' && tick >= known.disposed)
    );
}

/**
 * Starts on a new selection.
 * @param {Frame} frame
 */
export function followLife(frame) {
    const node = frame.node,
        part = node ? node.parts[0] : undefined;
    const again = life && part && part.component && livesAgain(life, frame.sides[0].tick);
    if (life && node && life.id === node.id && !again) return;
    if (life) life.job.cancel();
    life = node && {
        id: node.id,
        job: new Job(RANK.life),
        born: 'pending',
        disposed: 'pending',
        missing: false,
        share: 0,
    };
    if (!life || !node) return;
    life.born = node.born === null ? 'pending' : node.born;
    const inReplay = !main.snapshot && (!part || !info.files[part.a ? 0 : 1].snapshot || (part.a && part.b));
    if (inReplay && info.types.some(type => type.number === node.type)) {
        investigate(life, frame, part).then(redraw, report);
    } else {
        life.born = life.born === 'pending' ? 'unknown' : life.born;
        life.disposed = 'unknown';
    }
}

/** @param {number} share */
const shareText = share => (share >= 0.01 ? ` ${Math.floor(100 * share)}%` : '');

/** The ticks in which the selection exists, for the timeline. */
export function lifeSpan() {
    const known = life && [life.born, life.disposed].every(bound => typeof bound === 'number' || bound === 'never');
    if (!life || !known) return null;
    return [
        typeof life.born === 'number' ? life.born : info.first,
        typeof life.disposed === 'number' ? life.disposed : info.last,
    ];
}

/**
 * @param {string} verb
 * @param {Bound} bound
 * @param {string} never
 * @param {boolean} exact
 */
function describeBound(verb, bound, never, exact) {
    if (typeof bound !== 'number') return bound === 'never' && element('span', {}, never);
    const text = `tick ${tickText(bound)}`;
    return element(
        'span',
        {},
        `${verb} ${exact ? 'at' : 'by'} `,
        bound >= info.first && !main.snapshot ? linkTo({tick: bound}, text) : text
    );
}

/**
 * @param {Details} node
 * @returns {Child[]}
 */
export function describeLife(node) {
    if (!life) return [];
    if (life.missing) return [main.playable ? 'Not found in any tick' : 'Not found in any keyframe'];
    const parts = [
        describeBound('Born', life.born, 'There from the first tick', main.playable || node.born !== null),
        describeBound('Disposed', life.disposed, 'Never disposed', main.playable),
        (life.born === 'pending' || life.disposed === 'pending') &&
            element(
                'span',
                {},
                `Looking for its ${life.born === 'pending' ? 'birth' : 'disposal'}…`,
                element('span', {id: 'life-share'}, shareText(life.share))
            ),
    ];
    return parts.filter(Boolean).flatMap((part, i) => [i > 0 && ' · ', part]);
}
