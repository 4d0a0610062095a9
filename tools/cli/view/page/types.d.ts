// What the server sends. Ticks are distances from Info.origin, and ids are 16 hex digits.

interface FileInfo {
    path: string;
    game: string;
    version: number;
    snapshot: boolean;
    playable: boolean; // the command has the game
    seats: number;
    first: number;
    last: number;
    keyframes: number[];
}

interface TypeInfo {
    number: number;
    name: string;
    category?: string;
    fields: [name: string, kind: string][];
}

// A vector field, by its type and the number of its x.
interface Layer {
    type: number;
    field: number;
    axes: number;
}

interface Parting {
    cause: 'input' | 'commands' | 'state';
    tick: number;
    seat: number;
    field: string;
    a: string;
    b: string;
}

interface Info {
    files: FileInfo[];
    origin: string;
    first: number;
    last: number;
    start: number;
    stopBefore: number | null; // the game is not run from this tick on
    rate: number;
    messages: string[];
    types: TypeInfo[];
    layers: Layer[];
    parting: Parting | null;
}

interface Label {
    id: string;
    type: number;
    key?: string;
    owner?: number;
    component?: boolean;
    gone?: boolean;
}

interface Row extends Label {
    marks: number;
    depth: number;
    members: number; // of a group of siblings, or 0 for a node
    children: number;
    open: boolean;
    parent?: Label;
}

// A node as one state has it.
interface Version {
    parent: string;
    key: string;
    owner: number;
    component: boolean;
    values: string[];
}

interface Part extends Label {
    marks: number;
    a: Version | null;
    b: Version | null;
    before: Version | null;
}

interface Details {
    id: string;
    type: number;
    ancestors: Label[];
    parts: Part[]; // the node and then its components; empty if it is not in this tick
    links: Record<string, Label>;
    born: number | null;
}

interface Entry {
    kind: 'input' | 'command' | 'join' | 'leave' | 'lag';
    seat: number;
    type?: string;
    to?: string;
    lag: number;
    values: [name: string, text: string][];
}

interface Side {
    tick: number; // of the state that is shown
    checksum: string;
    nodes: number;
    diverged: boolean;
    problem: string | null;
    stepFailed: boolean; // the problem is not just another checksum
    entries: Entry[];
    earlier: Entry[];
}

interface Difference {
    id: string;
    path: string;
    field: string;
    a: string;
    b: string;
}

interface Frame {
    tick: number;
    sides: Side[];
    before: number | null;
    lacksBefore: boolean;
    differences: Difference[] | null;
    differing: number;
    tree: {total: number; first: number; selected: number; rows: Row[]};
    node: Details | null;
    suggested?: string; // the node to start with, if the request has asked for one
}

// From its tick on, the node is absent (0), present (1), or not known (2).
type Sample = [tick: number, presence: 0 | 1 | 2, value: number | null];

interface Unfinished {
    progress: number;
    stage?: string;
}

type Query = Record<string, string | number>;
type Child = Node | string | null | false | undefined;
