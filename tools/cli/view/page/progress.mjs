// The card that shows how far a long wait has come.
import {byId, find} from './dom.mjs';

const DELAY_MS = 100;
const card = byId('progress');
const bar = find('#progress progress', HTMLProgressElement);
/** @type {Map<string, {text: string, share: number}>} */
const waits = new Map();
let timer = 0;

function draw() {
    const [wait] = waits.values();
    card.hidden = !wait;
    if (!wait) return;
    find('#progress span', HTMLElement).textContent = wait.text;
    if (wait.share > 0) bar.value = wait.share;
    else bar.removeAttribute('value');
}

/**
 * @param {string} name of the wait
 * @param {string} text
 * @param {number} share from 0 to 1; 0 is not known
 */
export function showProgress(name, text, share = 0) {
    waits.set(name, {text, share});
    if (!card.hidden) draw();
    else if (!timer) timer = setTimeout(draw, DELAY_MS);
}

/** @param {string} name */
export function endProgress(name) {
    waits.delete(name);
    if (waits.size) return;
    clearTimeout(timer);
    timer = 0;
    draw();
}
