// Following a node or one of its fields through time.
import {info, keyframeBefore} from './files.mjs';

/** @typedef {import('./api.mjs').Job} Job */

export const ABSENT = 0,
    PRESENT = 1,
    UNKNOWN = 2;

/**
 * Lists the state at `from`, and each change up to `to`. With `once` in the query, it ends at the first change.
 * @param {Job} job
 * @param {Query} query the side, the node and perhaps the field
 * @param {number} from
 * @param {number} to
 * @param {(samples: Sample[], until: number) => void} onSlice
 */
export async function scan(job, query, from, to, onSlice) {
    /** @type {Sample[]} */
    const samples = [];
    for (let at = from; !samples.length || (at < to && !(query.once && samples.length > 1));) {
        /** @type {{points: Sample[], until: number}} */
        const slice = await job.ask('series', {...query, from: at, to});
        for (const sample of slice.points.slice(samples.length ? 1 : 0)) samples.push(sample);
        at = slice.until;
        onSlice(samples, at);
    }
    return samples;
}

/**
 * The first change after a tick, or null.
 * @param {Job} job
 * @param {Query} query
 * @param {number} tick
 * @param {(share: number) => void} onProgress
 */
export async function changeAfter(job, query, tick, onProgress) {
    const samples = await scan(job, {...query, once: 1}, tick, info.last, (_, until) =>
        onProgress((until - tick) / (info.last - tick))
    );
    return samples.length > 1 ? samples[1] : null;
}

/**
 * The last change at or before a tick, with the state before it, or null. A replay only plays forward, so this tries
 * one keyframe after another.
 * @param {Job} job
 * @param {Query} query
 * @param {number} tick
 * @param {(share: number) => void} onProgress
 */
export async function changeUpTo(job, query, tick, onProgress) {
    for (let end = tick; end > info.first;) {
        const keyframe = keyframeBefore(end),
            to = end;
        const from = keyframe === undefined ? info.first : keyframe;
        const samples = await scan(job, query, from, to, (_, until) =>
            onProgress((tick - to + until - from) / (tick - info.first))
        );
        if (samples.length > 1) return {before: samples[samples.length - 2], after: samples[samples.length - 1]};
        end = from;
    }
    return null;
}
