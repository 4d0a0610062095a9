// tools/run browser --measure: times the viewer in Chromium, on the files that view.c records.
import {execFileSync} from 'node:child_process';
import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {build, launchBrowser, startViewer} from '../tests/view/browser.mjs';

const STEPS = 21;
const WORKLOADS = [
    {name: 'hour', recordedBy: 'view-open', library: 'bench/herd.so'},
    {name: 'crowd', recordedBy: 'view-crowd-open', library: 'examples/crowd/crowd.so'},
];

// Runs in the page: the time from a key until the fields have changed, and a frame has been drawn.
const timeStep = key => `new Promise(resolve => {
    const start = performance.now(), heading = () => document.querySelector('.fields thead th + th').textContent, before = heading();
    dispatchEvent(new KeyboardEvent('keydown', {key: '${key}'}));
    const check = () => requestAnimationFrame(() => heading() === before ? check() : setTimeout(() => resolve(performance.now() - start)));
    check();
})`;

async function medianStep(page, key) {
    const times = [];
    while (times.length < STEPS) times.push(await page.evaluate(timeStep(key)));
    return times.sort((a, b) => a - b)[STEPS >> 1];
}

// Runs in the page: the times of a jump to the last tick but one, which is the farthest from its keyframe.
const timeJump = `new Promise(resolve => {
    const start = performance.now(), heading = () => document.querySelector('.fields thead th + th').textContent;
    let progress = null;
    dispatchEvent(new KeyboardEvent('keydown', {key: 'End'}));
    dispatchEvent(new KeyboardEvent('keydown', {key: ','}));
    const check = () => requestAnimationFrame(() => {
        const ms = Math.round(performance.now() - start);
        if (progress === null && !document.getElementById('progress').hidden) progress = ms;
        if (heading() !== 'Tick ' + document.getElementById('tick').value) check();
        else resolve({progress, done: ms});
    });
    check();
})`;

async function measure(browser, {name, recordedBy, library}) {
    const replay = join(build, `bench/view-${name}.replay`);
    if (!existsSync(replay)) execFileSync(join(build, 'treering_bench'), [recordedBy]);
    const page = await browser.newPage({viewport: {width: 1366, height: 680}});
    const start = Date.now(),
        viewer = await startViewer(build, replay, '--game', library);
    try {
        await page.goto(viewer.address, {waitUntil: 'commit'});
        await page.waitForSelector('#legend div');
        const opening = Date.now() - start;
        await page.click('.row:has-text("×")');
        await page.click('.row[aria-level="2"] >> nth=0');
        await page.waitForSelector('.fields');
        const [forward, back] = [await medianStep(page, '.'), await medianStep(page, ',')].map(Math.round);
        console.log(
            `${name}: first screen ${opening} ms (target 2000), step ${forward} ms, step back ${back} ms (target 100)`
        );
        const {progress, done} = await page.evaluate(timeJump);
        console.log(`${name}: longest jump ${done} ms, progress shown ${progress === null ? 'never' : `after ${progress} ms`}`);
        await page.screenshot({path: join(build, 'screenshots', `${name}.png`)});
    } finally {
        await page.close();
        await viewer.stop();
    }
}

launchBrowser().then(async browser => {
    try {
        for (const workload of WORKLOADS) await measure(browser, workload);
    } finally {
        await browser.close();
    }
});
