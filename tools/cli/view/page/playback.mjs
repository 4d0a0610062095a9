// Moving through time: the buttons, the speed and the field for a tick.
import {byId, clamp, find} from './dom.mjs';
import {info, keyframeAfter, keyframeBefore, main, parseTick, tickText, timeText} from './files.mjs';
import {go, onPlace, redraw, state} from './store.mjs';

const KEYFRAMES_A_SECOND = 2;
// A game that is slower than real time then plays slowly, and does not fall ever further behind.
const LONGEST_ADVANCE_MS = 100;

const speed = find('#speed', HTMLSelectElement);
const field = find('#tick', HTMLInputElement);
let animation = 0,
    typing = false;

/**
 * Pauses at a tick.
 * @param {number | undefined} tick
 */
export function jump(tick, gesture = '', continuous = false) {
    state.playing = false;
    go({tick: tick === undefined ? state.place.tick : tick}, gesture, continuous);
}

/** @param {number} direction */
function nearKeyframe(direction) {
    const tick = (direction > 0 ? keyframeAfter : keyframeBefore)(state.place.tick);
    return tick === undefined ? (direction > 0 ? info.last : info.first) : tick;
}

/** @param {number} direction */
export const stepKeyframe = direction => jump(nearKeyframe(direction), 'step');

/**
 * Without the game, a step goes to a keyframe.
 * @param {number} ticks
 */
export function step(ticks, repeating = false) {
    jump(main.playable ? state.place.tick + ticks : nearKeyframe(ticks), 'step', repeating);
}

/**
 * @param {number} since when the latest advance was
 * @param {number} due steps, of which a fraction is left over from that
 */
function play(since, due) {
    animation = requestAnimationFrame(now => {
        if (!state.playing) return;
        if (state.busy) return play(since, due);
        const rate = Number(speed.value) * (main.playable ? info.rate : KEYFRAMES_A_SECOND);
        const steps = due + (clamp(now - since, 0, LONGEST_ADVANCE_MS) / 1000) * rate;
        if (steps >= 1) {
            const tick = main.playable ? state.place.tick + Math.floor(steps) : nearKeyframe(1);
            state.playing = tick < info.last;
            go({tick}, 'step', state.playing);
        }
        play(now, steps % 1);
    });
}

export function togglePlay() {
    cancelAnimationFrame(animation);
    if (state.playing || info.first === info.last) return jump(undefined, 'step');
    state.playing = true;
    if (state.place.tick === info.last) go({tick: info.first});
    redraw();
    play(performance.now(), 0);
}

/** @param {number} change */
export function changeSpeed(change) {
    speed.selectedIndex = clamp(speed.selectedIndex + change, 0, speed.length - 1);
}

export function focusTick() {
    field.focus();
    field.select();
}

function draw() {
    const {tick} = state.place;
    if (!typing) field.value = tickText(tick);
    byId('time').textContent = `${timeText(tick, 2)} / ${timeText(info.last, 2)}`;
    const label = state.playing ? 'Pause' : 'Play';
    if (byId('toggle').getAttribute('aria-label') === label) return;
    byId('toggle').setAttribute('aria-label', label);
    find('#toggle use', SVGUseElement).setAttribute('href', `#${label.toLowerCase()}`);
}

function submitTick() {
    const tick = parseTick(field.value);
    field.setCustomValidity(tick === null ? 'Type a tick such as 600, or a time such as 1:30.' : '');
    if (tick === null) return void field.reportValidity();
    typing = false;
    field.blur();
    jump(tick);
}

export function startPlayback() {
    byId('toggle').onclick = togglePlay;
    byId('step').onclick = () => step(1);
    byId('step-back').onclick = () => step(-1);
    byId('next-keyframe').onclick = () => stepKeyframe(1);
    byId('previous-keyframe').onclick = () => stepKeyframe(-1);
    field.style.width = `${Math.max(7, tickText(info.last).length) + 3}ch`;
    field.onfocus = () => {
        if (state.playing) togglePlay();
        field.select();
    };
    field.oninput = () => {
        typing = true;
        field.setCustomValidity('');
    };
    field.onkeydown = event => void (event.key === 'Enter' && submitTick());
    field.onblur = () => {
        typing = false;
        field.setCustomValidity('');
        draw();
    };
    onPlace(draw);
}
