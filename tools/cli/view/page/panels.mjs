// The theme, the tabs, and the splitters between the panels.
import {byId, dispatchKey, element, find} from './dom.mjs';
import {main, readHues} from './files.mjs';
import {redraw} from './store.mjs';

const KEY_PIXELS = 24,
    SMALLEST_PANEL = 120;
let tabs = ['input', 'plot', 'differences'];

/** Follows the system, until the user chooses. */
export function startTheme() {
    const system = matchMedia('(prefers-color-scheme: dark)'),
        {classList} = document.documentElement;
    const apply = () => {
        classList.toggle('dark', (localStorage.getItem('theme') || (system.matches ? 'dark' : '')) === 'dark');
        readHues();
        redraw();
    };
    system.onchange = apply;
    byId('theme').onclick = () => {
        localStorage.setItem('theme', classList.contains('dark') ? 'light' : 'dark');
        apply();
    };
    apply();
}

/** A game without a vector field has no map, so the plot takes its place. */
export function replaceMap() {
    const note = element('span', {class: 'dim'}, 'No map, since no type has a vector field');
    const bar = find('#map-panel .bar', HTMLElement);
    document.body.classList.toggle('dock-only', main.snapshot);
    for (const part of [...bar.children, find('#map-panel .stage', HTMLElement)]) part.setAttribute('hidden', '');
    bar.append(note, element('span', {class: 'gap'}));
    if (main.snapshot) return;
    tabs = tabs.filter(tab => tab !== 'plot');
    byId('tab-plot').hidden = true;
    bar.append(byId('plot-tools'));
    byId('map-panel').append(byId('plot'));
}

/** @param {string} name */
export function showTab(name) {
    if (byId(`tab-${name}`).hidden) return;
    for (const tab of tabs) {
        byId(tab).hidden = tab !== name;
        byId(`tab-${tab}`).setAttribute('aria-selected', String(tab === name));
    }
    if (tabs.includes('plot')) byId('plot-tools').hidden = name !== 'plot';
    redraw();
}

/** @param {HTMLElement} splitter */
function startSplitter(splitter) {
    const panel = byId(String(splitter.dataset.panel));
    const vertical = splitter.getAttribute('aria-orientation') === 'vertical';
    const sign = splitter.previousElementSibling === panel ? 1 : -1;
    /** @param {number} pixels to the right, or down */
    const move = pixels => {
        const size = (vertical ? panel.offsetWidth : panel.offsetHeight) + sign * pixels;
        panel.style[vertical ? 'width' : 'height'] = `${Math.max(SMALLEST_PANEL, size)}px`;
    };
    splitter.onpointerdown = event => {
        event.preventDefault();
        splitter.setPointerCapture(event.pointerId);
    };
    splitter.onpointermove = event =>
        void (splitter.hasPointerCapture(event.pointerId) && move(vertical ? event.offsetX : event.offsetY));
    const back = () => move(-KEY_PIXELS),
        forward = () => move(KEY_PIXELS);
    splitter.onkeydown = event =>
        dispatchKey(event, {ArrowLeft: back, ArrowUp: back, ArrowRight: forward, ArrowDown: forward});
}

export function startPanels() {
    for (const tab of tabs) byId(`tab-${tab}`).onclick = () => showTab(tab);
    for (const splitter of document.querySelectorAll('.splitter')) startSplitter(/** @type {HTMLElement} */ (splitter));
}
