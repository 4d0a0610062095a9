// The tree and its search. Only the rows in sight exist, and the server lists them.
import {byId, clamp, classes, dispatchKey, element, find, update, within} from './dom.mjs';
import {counted, nameOf, nameText, sideBadge, swatchOf, typeOf} from './files.mjs';
import {BORN, CHANGED, CHANGED_BELOW, DIFFERS, DIFFERS_BELOW, ONLY_A, ONLY_B} from './marks.mjs';
import {go, onFrame, onPlace, refresh, state} from './store.mjs';

const ROW_HEIGHT = 24,
    SPARE_ROWS = 14,
    MOST_ROWS = 400,
    DEEPEST_INDENT = 12;
const MOST_REMEMBERED = 800; // open nodes, since each request names them all
const TALLEST = 8e6; // browsers limit an element's height, so a longer list scrolls by more than a pixel at a time

const list = byId('tree');
const search = find('#search', HTMLInputElement);
/** @type {Frame['tree']} */
let shown = {total: 0, first: 0, selected: -1, rows: []};
let cursor = -1,
    cursorId = '';
/** @type {number | null} the row that the keyboard has gone to, while that is being fetched */
let awaited = null;
let rememberedFor = '';

const inSight = () => list.clientHeight / ROW_HEIGHT;
const scrollRange = () => Math.max(1, Math.min(TALLEST, shown.total * ROW_HEIGHT) - list.clientHeight);
const topRow = () => (list.scrollTop / scrollRange()) * Math.max(0, shown.total - inSight());
/** @param {number} index */
const rowAt = index => /** @type {Row | undefined} */ (shown.rows[index - shown.first]);

/** @param {number} row */
function scrollTo(row) {
    list.scrollTop = (row / Math.max(1e-3, shown.total - inSight())) * scrollRange();
}

/** @param {number} index */
function scrollIntoSight(index) {
    const top = topRow();
    if (index < top - 2 || index > top + inSight() + 1) scrollTo(index - inSight() / 2);
    else scrollTo(clamp(top, index + 1 - inSight(), index));
}

/**
 * @param {string} id
 * @param {boolean} open
 */
function remember(id, open) {
    const choices = state.tree.open;
    choices.delete(id);
    choices.set(id, open);
    if (choices.size > MOST_REMEMBERED) choices.delete(choices.keys().next().value);
}

/**
 * Keeps the way to a new selection open, also after the selection has moved on. Returns whether any of it was closed.
 * @param {Details} node
 */
function rememberAncestors(node) {
    const way = [...node.ancestors, node];
    const ids = way
        .flatMap((label, i) => [`${i ? way[i - 1].id : '0'.repeat(16)}-${label.type}`, label.id])
        .slice(0, -1);
    const closed = ids.some(id => state.tree.open.get(id) === false);
    for (const id of ids) remember(id, true);
    return closed;
}

/** @param {Row} row */
function badges(row) {
    const {marks} = row;
    const below = marks & CHANGED_BELOW && !row.open;
    return [
        marks & (ONLY_A | ONLY_B) ? sideBadge(marks & ONLY_B ? 1 : 0) : null,
        marks & DIFFERS || (marks & DIFFERS_BELOW && !row.open)
            ? element('span', {class: 'tag differs', title: 'Differs between the files'}, '≠')
            : null,
        marks & BORN ? element('span', {class: 'tag changed'}, 'new') : null,
        row.owner && !row.members && !row.component ? element('span', {class: 'tag'}, `seat ${row.owner}`) : null,
        element('span', {
            class: classes({dot: true, changed: marks & CHANGED, 'changed-below': below && !(marks & CHANGED)}),
            title: marks & CHANGED ? 'Changed in this tick' : Boolean(below) && 'Something within it has changed',
        }),
    ];
}

/**
 * @param {Row} row
 * @param {number} index
 */
function drawRow(row, index) {
    const attributes = {
        id: `row-${index}`,
        role: 'treeitem',
        'data-index': index,
        'aria-level': row.depth + 1,
        class: classes({row: true, cursor: index === cursor, differs: row.marks & DIFFERS}),
        'aria-selected': String(row.id === state.place.node),
        'aria-expanded': row.members + row.children > 0 && String(row.open),
        '--depth': Math.min(row.depth, DEEPEST_INDENT),
    };
    return element(
        'div',
        attributes,
        element('span', {class: 'twisty'}),
        swatchOf(row),
        row.members ? element('bdi', {class: 'name'}, typeOf(row.type).name) : nameOf(row),
        row.members > 0 && element('span', {class: 'tag'}, `× ${row.members.toLocaleString('en')}`),
        row.parent && element('bdi', {class: 'within'}, `in ${nameText(row.parent)}`),
        element('span', {class: 'gap'}),
        ...badges(row)
    );
}

function drawRows() {
    const empty = element(
        'p',
        {class: 'empty'},
        state.place.search ? 'No node matches in this tick.' : 'The scene is empty.'
    );
    byId('rows').style.top = `${Math.round(list.scrollTop + (shown.first - topRow()) * ROW_HEIGHT)}px`;
    update(byId('rows'), shown.total ? shown.rows.map((row, i) => drawRow(row, shown.first + i)) : [empty]);
    if (rowAt(cursor)) list.setAttribute('aria-activedescendant', `row-${cursor}`);
    else list.removeAttribute('aria-activedescendant');
}

/** Asks for other rows, if some that are in sight are missing. */
function fetchRowsInSight() {
    const {tree} = state,
        top = Math.floor(topRow()),
        bottom = Math.min(shown.total, Math.ceil(topRow() + inSight()));
    const first = Math.max(0, top - SPARE_ROWS),
        count = Math.min(MOST_ROWS, Math.ceil(inSight()) + 2 * SPARE_ROWS);
    const missing = top < shown.first || bottom > shown.first + shown.rows.length;
    const other = first !== tree.first || count !== tree.count;
    Object.assign(tree, {first, count});
    if (missing && other) refresh();
}

/** @param {Frame} frame */
function draw(frame) {
    const {tree, place} = state,
        node = frame.node;
    shown = frame.tree;
    byId('tree-room').style.height = `${clamp(shown.total * ROW_HEIGHT, 80, TALLEST)}px`;
    const reopened = node && node.parts.length > 0 && node.id !== rememberedFor && rememberAncestors(node);
    rememberedFor = node && node.parts.length ? node.id : '';
    if (reopened) {
        refresh();
    } else if (tree.reveal && !state.outdated) {
        tree.reveal = false;
        tree.first = shown.first;
        cursorId = place.node;
        if (shown.selected >= 0) scrollIntoSight(shown.selected);
    }
    const found = shown.rows.findIndex(row => row.id === cursorId);
    cursor = found >= 0 ? shown.first + found : Math.min(cursor, shown.total - 1);
    if (awaited !== null && !state.outdated && rowAt(awaited)) moveCursor(awaited);
    drawRows();
    fetchRowsInSight();
    const nodes = frame.sides[0].nodes;
    byId('tree-status').textContent = place.search
        ? `${shown.total.toLocaleString('en')} found among ${counted(nodes, 'node')}`
        : counted(nodes, 'node');
}

/**
 * @param {number} wanted
 * @param {string} gesture
 */
function moveCursor(wanted, gesture = 'browse') {
    cursor = clamp(wanted, 0, shown.total - 1);
    const row = rowAt(cursor);
    awaited = row || !shown.total ? null : cursor;
    cursorId = row ? row.id : '';
    scrollIntoSight(cursor);
    if (row && !row.members && row.id !== state.place.node) {
        go({node: row.id}, gesture);
        state.tree.reveal = false;
    }
    drawRows();
}

/** @param {Row | undefined} row */
function toggle(row) {
    if (!row || !(row.members + row.children)) return;
    remember(row.id, !row.open);
    refresh();
}

function goLeft() {
    const row = rowAt(cursor);
    if (!row || row.open) return toggle(row);
    const above = shown.rows
        .slice(0, cursor - shown.first)
        .map(other => other.depth < row.depth)
        .lastIndexOf(true);
    const details = state.frame && state.frame.node;
    if (above >= 0) return moveCursor(shown.first + above);
    if (!row.depth || !details || details.id !== row.id) return;
    // The row above is out of sight, so it is a long list that is being left. That closes its group.
    const parent = details.ancestors[details.ancestors.length - 1];
    cursorId = `${parent ? parent.id : '0'.repeat(16)}-${row.type}`;
    remember(cursorId, false);
    refresh();
}

function goRight() {
    const row = rowAt(cursor);
    if (row && row.open) moveCursor(cursor + 1);
    else toggle(row);
}

export function focusTree() {
    list.focus();
    if (cursor < 0 || (state.place.search && shown.selected < 0)) moveCursor(0);
}

export function focusSearch() {
    search.focus();
    search.select();
}

export function startTree() {
    const page = () => Math.floor(inSight());
    list.onscroll = () => {
        if (shown.total * ROW_HEIGHT > TALLEST) drawRows();
        fetchRowsInSight();
    };
    list.onclick = event => {
        const clicked = within(event, '.row'),
            index = clicked ? Number(clicked.dataset.index) : -1,
            row = rowAt(index);
        if (!row) return;
        if (row.members || within(event, '.twisty') || event.detail === 2) toggle(row);
        if (!within(event, '.twisty') || !(row.members + row.children)) moveCursor(index, '');
    };
    list.onkeydown = event =>
        dispatchKey(event, {
            ArrowDown: () => moveCursor(cursor + 1),
            ArrowUp: () => moveCursor(cursor - 1),
            PageDown: () => moveCursor(cursor + page()),
            PageUp: () => moveCursor(cursor - page()),
            Home: () => moveCursor(0),
            End: () => moveCursor(shown.total - 1),
            ArrowLeft: goLeft,
            ArrowRight: goRight,
            Enter: () => toggle(rowAt(cursor)),
        });
    search.oninput = () => {
        list.scrollTop = 0;
        awaited = null;
        go({search: search.value.trim()}, 'search');
    };
    const enterResults = () => {
        list.focus();
        // The results of the last letter may still be on their way.
        if (state.busy) awaited = 0;
        else moveCursor(0);
    };
    search.onkeydown = event => dispatchKey(event, {ArrowDown: enterResults, Enter: enterResults});
    new ResizeObserver(fetchRowsInSight).observe(list);
    onPlace(() => void (search.value.trim() !== state.place.search && (search.value = state.place.search)));
    onFrame(draw);
}
