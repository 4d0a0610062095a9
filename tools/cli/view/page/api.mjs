// Requests to the command. It does a slice of long work for each request, so work stops when the page stops asking.

const SLICE_MS = 50,
    BACKGROUND_SLICE_MS = 25,
    LONGEST_SLICE_MS = 60000;

/**
 * Sends one request. Status 202 says that the work is unfinished, and has to be asked for again.
 * @param {string} name
 * @param {Query} query
 */
export async function send(name, query = {}) {
    const parameters = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]));
    const response = await fetch(`${name}?${parameters}`).catch(() => null);
    if (!response || response.status === 403) {
        throw new Error('The command has stopped. Run treering view again, and open the address that it prints.');
    }
    if (!response.ok) throw new Error(response.status === 400 ? (await response.json()).error : response.statusText);
    return response;
}

/** Chooses the slices of one piece of work. They grow if it gets nowhere, as when another tab seeks elsewhere. */
export class Pace {
    constructor(slice = SLICE_MS) {
        this.slice = slice;
        this.progress = -1;
    }

    /** @param {number} progress */
    note(progress) {
        if (progress <= this.progress) this.slice = Math.min(2 * this.slice, LONGEST_SLICE_MS);
        this.progress = progress;
    }
}

/** @param {number} ms */
export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

/** @type {{job: Job, run: () => Promise<void>}[]} */
let waiting = [];
let running = false;
let quietFrom = 0;

/**
 * Keeps background work off the server for so long, since it answers one request at a time.
 * @param {number} ms
 */
export function holdBackground(ms) {
    quietFrom = performance.now() + ms;
}

// Jobs share one reader on the server, so the most urgent one runs to its end before the next goes on.
async function runJobs() {
    running = true;
    for (await sleep(0); waiting.length; await sleep(0)) {
        if (performance.now() < quietFrom) {
            await sleep(10);
            continue;
        }
        waiting.sort((a, b) => a.job.rank - b.job.rank);
        const [next] = waiting.splice(0, 1);
        await next.run();
    }
    running = false;
}

export const RANK = {jump: 0, events: 1, plot: 2, before: 3, life: 4};

/** Work in the background. Once it is cancelled, its requests never settle, so whatever awaits them just ends. */
export class Job {
    /** @param {number} rank the lowest runs first */
    constructor(rank) {
        this.rank = rank;
        this.cancelled = false;
        /** @type {(progress: number) => void} */
        this.onSeek = () => {};
    }

    cancel() {
        this.cancelled = true;
        waiting = waiting.filter(entry => entry.job !== this);
    }

    /**
     * @template T
     * @param {string} name
     * @param {Query} query
     * @returns {Promise<T>}
     */
    ask(name, query) {
        const pace = new Pace(BACKGROUND_SLICE_MS);
        return new Promise((resolve, reject) => {
            const run = async () => {
                try {
                    const response = await send(name, {...query, slice: pace.slice});
                    const answer = await response.json();
                    if (this.cancelled) return;
                    if (response.status !== 202) return resolve(answer);
                    pace.note(answer.progress);
                    this.onSeek(answer.progress);
                    waiting.push({job: this, run});
                } catch (error) {
                    if (!this.cancelled) reject(error);
                }
            };
            if (!this.cancelled) waiting.push({job: this, run});
            if (!running) runJobs();
        });
    }
}
