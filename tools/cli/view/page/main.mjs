// Waits for the command to open its files, and then starts the panels.
import {followAddress, readAddress} from './address.mjs';
import {send, sleep} from './api.mjs';
import {startDifferences} from './differences.mjs';
import {byId, within} from './dom.mjs';
import {info, main, setInfo} from './files.mjs';
import {startInputs} from './inputs.mjs';
import {startInspector} from './inspector.mjs';
import {startKeys} from './keys.mjs';
import {followLife} from './life.mjs';
import {startMap} from './map.mjs';
import {showFailure, startNotices} from './notices.mjs';
import {replaceMap, showTab, startPanels, startTheme} from './panels.mjs';
import {startPlayback} from './playback.mjs';
import {startPlot} from './plot.mjs';
import {endProgress, showProgress} from './progress.mjs';
import {arrive, go, onFrame, state} from './store.mjs';
import {startTimeline} from './timeline.mjs';
import {startTree} from './tree.mjs';

const POLL_MS = 30;

/** @returns {Promise<Info>} */
async function loadInfo() {
    for (; ; await sleep(POLL_MS)) {
        const response = await send('info'),
            answer = await response.json();
        if (response.status !== 202) return answer;
        showProgress(
            'info',
            answer.stage === 'comparing' ? 'Looking for where the files part' : 'Opening',
            answer.progress
        );
    }
}

/** @param {MouseEvent} event */
function followLink(event) {
    const link = within(event, 'a[href^="#"]');
    if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    state.playing = false;
    go(readAddress(link.hash));
}

/** The page opens at the node that the command was given, or else at the first in which two files differ. */
function selectSuggestion() {
    state.suggest = true;
    onFrame(({suggested}) => {
        const choose = state.suggest && suggested;
        state.suggest = false;
        if (!choose) return;
        history.replaceState(null, '', `${location.hash}&node=${suggested}`);
        arrive(readAddress(location.hash));
    });
}

async function start() {
    startTheme();
    setInfo(await loadInfo());
    endProgress('info');
    document.body.className = info.first === info.last ? 'still' : '';
    byId('tab-differences').hidden = info.files.length < 2;
    byId('tab-plot').hidden = main.snapshot;
    if (!info.layers.length) replaceMap();
    onFrame(followLife);
    const panels = [
        startPanels,
        startNotices,
        startPlayback,
        startTimeline,
        startTree,
        startInspector,
        startMap,
        startPlot,
        startInputs,
        startDifferences,
        startKeys,
    ];
    for (const startPanel of panels) startPanel();
    addEventListener('click', followLink);
    if (!location.hash) selectSuggestion();
    followAddress(place => {
        state.playing = false;
        arrive(place);
    });
    const compared = info.parting && info.parting.cause === 'state';
    showTab(compared ? 'differences' : 'input');
    if (state.place.plot) showTab('plot');
}

start().catch(error => showFailure(error.message));
