// Starts `treering view`, and opens its page in the Chromium that is on PATH.
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {existsSync} from 'node:fs';
import {createRequire} from 'node:module';
import {delimiter, join, resolve} from 'node:path';
import {createInterface} from 'node:readline';

export const build = resolve(process.argv[2]);

// Chromium otherwise calls its maker's servers. With no name resolved, only the viewer's address can be reached.
const OFFLINE = [
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--no-proxy-server',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export function launchBrowser() {
    // tools/run installs the driver beside the builds.
    const {chromium} = createRequire(join(build, '../browser/'))('playwright-core');
    const executablePath = process.env.PATH.split(delimiter)
        .map(folder => join(folder, 'chromium'))
        .find(existsSync);
    if (!executablePath) throw new Error('there is no chromium on PATH');
    return chromium.launch({executablePath, args: OFFLINE});
}

// `stop` gives the command's exit status.
export async function startViewer(folder, ...args) {
    const command = spawn(join(build, 'treering'), ['view', '--no-open', ...args], {
        cwd: folder,
        stdio: ['ignore', 'pipe', 'ignore'],
    });
    const exit = once(command, 'exit');
    const [address] = await Promise.race([once(createInterface(command.stdout), 'line'), exit]);
    if (typeof address !== 'string') throw new Error(`view ${args.join(' ')} has exited with ${address}`);
    const stop = async () => {
        command.kill();
        return (await exit)[0];
    };
    return {address, stop};
}
