// What is known of the files for as long as the page lives, and the names of their ticks, types and nodes.
import {color} from './canvas.mjs';
import {clamp, element} from './dom.mjs';

/** @type {Info} */
export let info;
/** @type {FileInfo} the file whose ticks the timeline has */
export let main;
/** @type {number[]} its keyframes on the timeline */
export let keyframes;
/** @type {Map<number, TypeInfo>} */
let types;
/** @type {string[]} */
let hues;

/** @param {Info} loaded */
export function setInfo(loaded) {
    info = loaded;
    main = info.files.find(file => !file.snapshot) || info.files[0];
    keyframes = main.keyframes.filter(tick => tick >= info.first && tick <= info.last);
    types = new Map(info.types.map(type => [type.number, type]));
}

export function readHues() {
    hues = color('hues').split(/\s+/);
}

/** @type {number[]} the types that have been given a colour */
const painted = [];

/**
 * There are fewer colours than a game may have types, so they go to the types that are seen, in that order.
 * @param {number} type
 */
export function hueOf(type) {
    if (!painted.includes(type)) painted.push(type);
    return hues[painted.indexOf(type) % hues.length];
}

/**
 * @param {number} number
 * @returns {TypeInfo}
 */
export const typeOf = number => types.get(number) || {number, name: number ? 'Node' : 'Scene', fields: []};

/** @param {number} tick */
export const tickText = tick => String(BigInt(info.origin) + BigInt(tick));

/**
 * Reads a tick, or a time such as 1:30.5, and brings it onto the timeline. Returns null for anything else.
 * @param {string} typed
 */
export function parseTick(typed) {
    const text = typed.replace(/[\s,_']/g, '');
    if (/^\d+$/.test(text)) return clamp(Number(BigInt(text) - BigInt(info.origin)), info.first, info.last);
    if (!/^(\d+:){1,2}\d+(\.\d+)?$/.test(text)) return null;
    const seconds = text.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
    return clamp(info.first + Math.round(seconds * info.rate), info.first, info.last);
}

/** @param {number} tick */
export function timeText(tick, decimals = 0) {
    const scale = 10 ** decimals;
    const seconds = Math.floor(((tick - info.first) * scale) / info.rate) / scale;
    return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, '0')}`;
}

/** @param {number} tick */
export const keyframeAfter = tick => keyframes.find(keyframe => keyframe > tick);
/** @param {number} tick */
export const keyframeBefore = tick => keyframes.filter(keyframe => keyframe < tick).pop();

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** @param {Label} label */
const hasKey = label => Boolean(label.key && label.key !== '0');

/**
 * What tells a child from its siblings: its key, or else the end of its id.
 * @param {Label} label
 */
function suffixOf(label) {
    if (hasKey(label)) return `[${label.key}]`;
    const single = label.component || !label.type || typeOf(label.type).category === 'foreign state';
    return single ? '' : ` #${label.id.slice(-6)}`;
}

/** @param {Label} label */
export const nameText = label => typeOf(label.type).name + suffixOf(label);

/** @param {Label} label */
export function nameOf(label) {
    return element(
        'span',
        {class: 'name'},
        element('bdi', {}, typeOf(label.type).name),
        element('span', {class: hasKey(label) ? 'dim' : 'hash'}, suffixOf(label))
    );
}

/** @param {{type: number, component?: boolean}} label */
export function swatchOf(label) {
    return element(
        'span',
        label.component ? {class: 'swatch component'} : {class: 'swatch', '--hue': hueOf(label.type)}
    );
}

/** @param {number} side */
export const sideBadge = side => element('span', {class: side ? 'side b' : 'side'}, side ? 'B' : 'A');
