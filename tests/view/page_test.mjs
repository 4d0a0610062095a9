// Uses the viewer's page in Chromium, as a person would. odd.h and record.c say what the files hold. Screenshots go to
// BUILD/screenshots.
import assert from 'node:assert/strict';
import {execFileSync, spawnSync} from 'node:child_process';
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {after, before, test} from 'node:test';
import {build, launchBrowser, startViewer} from './browser.mjs';

const folder = mkdtempSync(join(tmpdir(), 'treering-page-'));
const GAME = ['--game', join(build, 'tests/view/odd.so')];
const SHIP = '<img src=x onerror=alert(1)>Ship';
const PATIENCE_MS = 20000;
let browser, page;

before(async () => {
    execFileSync(join(build, 'tests/view/view_record'), {cwd: folder});
    browser = await launchBrowser();
});

after(async () => {
    await browser.close();
    rmSync(folder, {recursive: true});
});

// Also fails on any error in the page, and on any request to another address.
function scenario(name, args, use) {
    test(name, async () => {
        const viewer = await startViewer(folder, ...(typeof args === 'function' ? args() : args)),
            faults = [];
        page = await browser.newPage({viewport: {width: 1280, height: 640}});
        page.setDefaultTimeout(PATIENCE_MS);
        page.on('pageerror', error => faults.push(error.stack));
        page.on('console', message => /Content.Security/.test(message.text()) && faults.push(message.text()));
        page.on('request', request => request.url().startsWith(viewer.address) || faults.push(request.url()));
        try {
            await page.goto(viewer.address);
            await page.locator('.row, #failure:not([hidden])').first().waitFor();
            await use(viewer);
        } finally {
            await page.screenshot({path: join(build, 'screenshots', `${name.replace(/\W+/g, '-')}.png`)});
            await page.close();
            await viewer.stop();
            assert.deepEqual(faults, []);
        }
    });
}

async function eventually(read, expected) {
    const fits = value => (expected instanceof RegExp ? expected.test(value) : value === expected);
    let value = await read();
    for (const end = Date.now() + PATIENCE_MS; !fits(value) && Date.now() < end; value = await read())
        await page.waitForTimeout(15);
    assert.ok(fits(value), `${JSON.stringify(value)} is not ${expected}`);
}

const shows = (selector, expected) =>
    eventually(async () => (await page.locator(selector).allTextContents()).join('|'), expected);
const atTick = tick => eventually(() => page.inputValue('#tick'), String(tick));
const field = name => `.fields tr:has(th :text-is("${name}"))`;

async function press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

async function typeTick(text) {
    await press('g');
    await page.keyboard.type(String(text));
    await press('Enter');
}

async function selectFirst(search, heading) {
    await press('/');
    await page.keyboard.type(search);
    await press('Enter');
    await shows('#inspector h2', heading);
    await press('Escape');
}

scenario('the timeline steps, plays, drags, and shows input and commands', ['odd.replay', ...GAME], async () => {
    await selectFirst('ship owner:1', /Ship\[1\]/);
    await typeTick(102);
    await shows(`${field('at.x')} .now`, '102.0');
    await shows('#input td.changed', '1');
    await press('ArrowLeft', 'ArrowLeft', 'ArrowLeft');
    await shows(`${field('at.x')} .now`, '99.0');
    await page.click('#step');
    await shows('.fields tr.changed th', 'at.x|target|points');
    await press('j');
    await shows('.event', /^Seat 1 sends Orderamount=12$/);
    await press('k');
    await shows('.event', 'Seat 2 leaves');
    await press(']');
    await atTick(200);
    await typeTick('0:06');
    await atTick(360);
    await press('Space');
    await atTick(400);
    const track = await page.locator('#track').boundingBox();
    await page.mouse.move(track.x + 30, track.y + 27);
    await page.mouse.down();
    await page.mouse.move(track.x + track.width / 2, track.y + 27, {steps: 4});
    await page.mouse.up();
    await shows(`${field('at.x')} .now`, '200.0');
    await shows('.fields tr.changed th', 'at.x|target|points');
});

scenario(
    'a selection follows links, outlives its node, and survives reload and back',
    ['odd.replay', ...GAME, '--tick', '95'],
    async () => {
        await page.click('.row >> nth=0');
        await page.click(`${field('target')} a`);
        await shows('#inspector h2', /^Spark.* é\[90\]/);
        await shows('#life', 'Born at tick 90 · Disposed at tick 115');
        await page.click('#life a >> nth=1');
        await shows('.gone', 'This node is not in tick 115.');
        await page.reload();
        await atTick(115);
        await shows('#life', 'Born at tick 90 · Disposed at tick 115');
        await page.goBack();
        await shows(`${field('age')} .now`, '5');
        await page.goBack();
        await shows('#inspector h2', /Ship\[1\]/);
        await shows('#life', 'Born at tick 0 · Never disposed');
    }
);

scenario('the keyboard browses the tree, plots a field and finds its changes', ['odd.replay', ...GAME], async () => {
    await press('t');
    await shows('#inspector h2', /Ship\[1\]/);
    await press('ArrowDown', 'ArrowDown', 'ArrowRight');
    await shows('.row >> nth=3', 'Rock[1]');
    await press('End');
    await shows('#inspector h2', 'Rock[300]');
    assert.ok((await page.locator('.row').count()) < 100, 'only the rows in sight exist');
    await press('Home');
    await shows('#inspector h2', /Ship\[1\]/);
    await press('ArrowRight');
    await shows('.row >> nth=1', /^=Hull/);
    await press('ArrowDown');
    await shows('#inspector h2', /^=Hull/);
    await press('i', 'Enter');
    await shows('#plot-title .mono', ' 2');
    for (const [key, tick] of [
        ['n', 50],
        ['n', 100],
        ['n', 150],
        ['p', 100],
    ]) {
        await press(key);
        await atTick(tick);
    }
    await press('End', 'n');
    await shows('#plot-status', 'No later change');
    await shows('#plot-title .mono', ' -6');
    await shows('#life', 'There from the first tick · Never disposed');
});

scenario('the map selects by click and by key, after a pan and a zoom', ['odd.replay', ...GAME], async () => {
    await shows('#legend', /Ship2Rock300$/);
    await selectFirst('type:rock key:150', 'Rock[150]');
    await press('f');
    await page.waitForTimeout(100);
    await press('f', 'Escape');
    await shows('#inspector h2', 'Scene');
    const box = await page.locator('#map').boundingBox(),
        x = box.x + box.width / 2,
        y = box.y + box.height / 2;
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x - 80, y + 40, {steps: 2});
    await page.mouse.up();
    await page.mouse.wheel(0, -600);
    await page.waitForTimeout(100);
    await page.mouse.click(x - 80, y + 40);
    await shows('#inspector h2', 'Rock[150]');
    await press('m', 'ArrowLeft', 'ArrowLeft', 'ArrowDown', 'ArrowRight', 'Enter');
    await shows('#inspector h2', 'Rock[151]');
    await page.selectOption('#plane', '02');
    await page.click('#layers summary');
    await page.uncheck('#layers label:has-text("Rock.at") input');
    await shows('#legend', /Ship2$/);
});

scenario('names and text stay text, in the dark too', ['odd.replay', ...GAME], async () => {
    await page.emulateMedia({colorScheme: 'dark'});
    await eventually(() => page.evaluate('getComputedStyle(document.body).backgroundColor'), 'rgb(16, 21, 24)');
    await page.click('.row >> nth=0');
    await shows('#inspector h2 .name', `${SHIP}[1]`);
    await shows(`${field('motto')} .now`, '"=1+1,"<b>é</b>""');
    await shows('#files', /odd <i>game<\/i>/);
    assert.equal(await page.locator('main img, .fields b, header i').count(), 0);
    await page.setViewportSize({width: 1024, height: 560});
    assert.equal(await page.evaluate('document.body.scrollWidth + " " + document.body.scrollHeight'), '1024 560');
});

scenario('without the game it steps by keyframes, and says so', ['odd.replay'], async () => {
    await shows('#notices', /Keyframes only/);
    await page.click('.row >> nth=0');
    await press('.');
    await shows(`${field('at.x')} .now`, '100.0');
    await typeTick(220);
    await shows('#notices', /that of tick 200, the keyframe before/);
    await shows('.event', 'Seat 2 joins');
});

scenario('a long seek shows its progress, and gives way to the next', ['odd.replay', ...GAME], async () => {
    await page.click('.row >> nth=0');
    await page.route(/frame\?tick=399&/, route => route.fulfill({status: 202, json: {progress: 0.25}}));
    await typeTick(399);
    await shows('#progress:visible:has(progress[value="0.25"])', 'Playing up to tick 399');
    await typeTick(7);
    await shows(`${field('at.x')} .now`, '7.0');
    await page.locator('#progress').waitFor({state: 'hidden'});
    await page.unrouteAll({behavior: 'wait'});
});

scenario('two replays open where their state parts', ['odd.replay', 'astray.replay', ...GAME], async () => {
    await atTick(130);
    await shows(
        '#notices',
        /The state first differs at tick 130, although the inputs were the same.*does not reproduce B.*tick 200/
    );
    await shows('#differences tbody td:nth-child(n+2)', 'at.y|2.0|42.0|(exists)|true|false');
    await shows('.fields tr.differs td', '2.0|42.0');
    await shows('.row.differs .name', `${SHIP}[2]`);
    await shows('#legend', /as in Aas in B/);
    await page.click('#differences a >> nth=1');
    await shows('#inspector h2', 'Rock[7]only in A');
    await press('ArrowLeft');
    await shows('#differences', 'No field differs at tick 129.');
    await press('d');
    await shows('#difference-count', '2');
});

scenario('two replays open where their input parts', ['odd.replay', 'steered.replay', ...GAME], async () => {
    await shows('#notices', 'The input first differs at tick 90: climb of seat 2 is 0 in A and -5 in B.');
    await shows('#input td.differs', '0|-5');
    await shows('.fields tr.differs td', '0.0|-5.0');
});

scenario('two snapshots need no game', ['astray.snapshot', 'odd.snapshot'], async () => {
    await shows('#notices', 'The state differs at tick 140.');
    await selectFirst('is:different rock', 'Rock[7]only in B');
});

// The arguments of the command that a failed check prints.
function failCheck(bug) {
    const game = join(build, `tests/planted/${bug}.so`);
    const check = spawnSync(join(build, 'treering'), ['check', '--game', game, '--ticks', '80', '--json'], {cwd: folder});
    const command = JSON.parse(check.stdout).runs[0].view;
    return execFileSync('sh', ['-c', `printf '%s\\n' ${command}`], {encoding: 'utf8'}).trim().split('\n').slice(2);
}

scenario(
    'a failed check opens at its node, and a game without vectors has the plot in place of the map',
    () => failCheck('world_struct'),
    async () => {
        await atTick(70);
        await shows('#inspector nav', 'Scene › Unit[1002]');
        await shows('#inspector h2', 'Stats');
        await press('i', 'Enter');
        await shows('#map-panel #plot-title .mono', ' 70');
        assert.ok((await page.isVisible('#graph')) && (await page.isVisible('#input')));
    }
);

scenario(
    'a crash is shown up to its input, and is not repeated',
    () => failCheck('crash'),
    async viewer => {
        await press('t');
        await shows('#life', 'Born at tick 0');
        await press('.');
        await shows('#notices', /^The game is not run from tick 70 on.*that of tick 69/);
        await shows('#input tbody td', '110|248');
        assert.equal(await viewer.stop(), 0);
    }
);

function writeAltered(name, alter) {
    writeFileSync(join(folder, name), alter(readFileSync(join(folder, 'odd.replay'))));
    return [name, ...GAME];
}

scenario(
    'a damaged file gets the message',
    () => writeAltered('bad.replay', bytes => bytes.fill(7, 3000, 3010)),
    async viewer => {
        await shows('#failure-message', /^bad.replay: .*checksum/);
        assert.equal(await viewer.stop(), 2);
    }
);

scenario(
    'a cut file gets the warning, and a stopped command a notice',
    () => writeAltered('cut.replay', bytes => bytes.subarray(0, bytes.length / 2)),
    async viewer => {
        await shows('#notices', /cut.replay is cut short; it is whole up to tick \d+/);
        assert.equal(await viewer.stop(), 0);
        await press('.');
        await shows('#notices', /The command has stopped/);
    }
);

scenario('a step to the next event waits for events that are still loading', ['odd.replay', ...GAME], async () => {
    let release;
    const held = new Promise(resolve => (release = resolve));
    await page.route(/\/events\?/, route => held.then(() => route.continue()));
    await page.reload();
    await page.locator('.row').first().waitFor();
    await press('k');
    release();
    await atTick(77);
});
