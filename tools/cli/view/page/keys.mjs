// The keys that work anywhere on the page. index.html lists them for the user.
import {byId, dispatchKey, find, within} from './dom.mjs';
import {info} from './files.mjs';
import {focusInspector} from './inspector.mjs';
import {fit, toggleFollow} from './map.mjs';
import {showTab} from './panels.mjs';
import {changeSpeed, focusTick, jump, step, stepKeyframe, togglePlay} from './playback.mjs';
import {jumpToChange, stopJump} from './plot.mjs';
import {go, state} from './store.mjs';
import {stepEvent} from './timeline.mjs';
import {focusSearch, focusTree} from './tree.mjs';

const help = find('#keys', HTMLDialogElement);

function escape() {
    const focused = document.activeElement;
    if (stopJump()) return;
    if (focused === byId('search') && state.place.search) go({search: ''}, 'search');
    else if (focused instanceof HTMLElement && focused !== document.body) focused.blur();
    else if (state.place.node) go({node: ''});
}

// Space presses a button that the keyboard has reached. After a click on one, it still plays and pauses.
let usedPointer = false;

/** @param {KeyboardEvent} event */
function press(event) {
    if (help.open) return;
    usedPointer = usedPointer && event.key !== 'Tab';
    if (within(event, 'input:not([type=checkbox]), select')) return dispatchKey(event, {Escape: escape});
    const ticks = event.shiftKey ? info.rate : 1;
    const scrolls = within(event, '[role=tabpanel]');
    const pressable = within(event, 'input, summary') || (!usedPointer && within(event, 'button'));
    dispatchKey(event, {
        ' ': pressable ? undefined : togglePlay,
        ArrowLeft: () => step(-ticks, event.repeat),
        ArrowRight: () => step(ticks, event.repeat),
        ',': () => step(-1, event.repeat),
        '.': () => step(1, event.repeat),
        ArrowUp: scrolls ? undefined : () => changeSpeed(1),
        ArrowDown: scrolls ? undefined : () => changeSpeed(-1),
        '[': () => stepKeyframe(-1),
        ']': () => stepKeyframe(1),
        Home: () => jump(info.first),
        End: () => jump(info.last),
        j: () => stepEvent(-1),
        k: () => stepEvent(1),
        p: () => jumpToChange(-1),
        n: () => jumpToChange(1),
        d: () => info.parting && jump(info.parting.tick),
        g: focusTick,
        '/': focusSearch,
        t: focusTree,
        i: focusInspector,
        m: () => byId('map').focus(),
        f: info.layers.length ? toggleFollow : undefined,
        0: info.layers.length ? fit : undefined,
        1: () => showTab('input'),
        2: () => showTab('plot'),
        3: () => showTab('differences'),
        '?': () => help.showModal(),
        Escape: escape,
    });
}

export function startKeys() {
    addEventListener('keydown', press);
    addEventListener('pointerdown', () => void (usedPointer = true));
    // A list that was used with the pointer gives the keys back.
    addEventListener(
        'change',
        event => void (usedPointer && event.target instanceof HTMLSelectElement && event.target.blur())
    );
    byId('show-keys').onclick = () => help.showModal();
}
