// The selected node: where it hangs, when it lives, and its own and its components' fields.
import {contrasted} from './differences.mjs';
import {byId, classes, dispatchKey, element, update, within} from './dom.mjs';
import {counted, info, main, nameOf, sideBadge, swatchOf, tickText, typeOf} from './files.mjs';
import {describeLife} from './life.mjs';
import {BORN, ONLY_A, ONLY_B} from './marks.mjs';
import {showTab} from './panels.mjs';
import {go, linkTo, onFrame, redraw, state} from './store.mjs';

// Of a longer value, the other fields wait for a click, unless they have changed or differ.
const MOST_FIELDS = 100;

const panel = byId('inspector');
/** @type {Set<string>} the nodes whose fields are all shown */
const unfolded = new Set();
/** @type {Label | null} the selection as it was last seen, to name it while it is absent */
let lastSeen = null;
let focusAwaited = false;

/**
 * @param {Details} node
 * @param {string} id
 */
function drawLink(node, id) {
    const label = node.links[id];
    if (/^0+$/.test(id)) return element('span', {class: 'dim'}, 'null');
    if (!label.type) return element('span', {}, 'Scene');
    return element(
        'span',
        {title: id},
        linkTo({node: id}, nameOf(label)),
        label.gone && element('span', {class: 'dim'}, ' (gone)')
    );
}

/**
 * One line of the table. `read` gives its text in one version of the node.
 * @typedef {{name: string, kind: string, plot?: string, read: (version: Version) => string}} Line
 */

/**
 * @param {Details} node
 * @param {Part} part
 * @param {Line} line
 * @param {boolean} compared
 */
function drawLine(node, part, line, compared) {
    const [a, b, before] = [part.a, part.b, part.before].map(version => version && line.read(version));
    const changed = a !== null && before !== null && a !== before,
        differs = a !== null && b !== null && a !== b;
    /**
     * @param {string | null} text
     * @param {string | null} other
     */
    const content = (text, other) => {
        if (text === null) return [element('span', {class: 'dim'}, '—')];
        return line.kind === 'id' ? [drawLink(node, text)] : other === null ? [text] : contrasted(text, other);
    };
    const plotted = line.plot === state.place.plot,
        name = element('bdi', {}, line.name);
    const button = {'aria-pressed': String(plotted), title: `${line.kind}: plot it over time`};
    return element(
        'tr',
        {class: classes({changed: changed && !differs, differs, plotted}), 'data-field': line.plot},
        element('th', {class: 'dim', title: line.kind}, line.plot ? element('button', button, name) : name),
        element('td', {class: 'value now', title: changed && `Was ${before}`}, ...content(a, b)),
        compared
            ? element('td', {class: 'value'}, ...content(b, a))
            : element('td', {class: 'value was'}, ...(changed ? content(before, null) : []))
    );
}

/** @type {Line[]} a node's place in the tree, which is listed only where it has changed or differs */
const PLACE = [
    {name: '(parent)', kind: 'id', read: version => version.parent},
    {name: '(role)', kind: 'role', read: version => (version.component ? 'component' : 'child')},
    {name: '(key)', kind: 'key', read: version => version.key},
    {name: '(owner)', kind: 'seat', read: version => String(version.owner)},
];

/** @param {Part} part */
function tags(part) {
    const {category} = typeOf(part.type);
    return [
        category && element('span', {class: 'tag'}, category),
        part.marks & BORN ? element('span', {class: 'tag changed'}, 'new') : null,
        part.marks & (ONLY_A | ONLY_B)
            ? element('span', {class: 'tag differs'}, `only in ${part.a ? 'A' : 'B'}`)
            : null,
    ];
}

/**
 * @param {Details} node
 * @param {Part} part
 * @param {boolean} compared
 */
function drawPart(node, part, compared) {
    const versions = [part.a, part.b, part.before].flatMap(version => (version ? [version] : []));
    /** @param {Line} line */
    const varies = line => versions.some(version => line.read(version) !== line.read(versions[0]));
    /** @type {Line[]} */
    const fields = typeOf(part.type).fields.map(([name, kind], i) => ({
        name,
        kind,
        plot: main.snapshot ? undefined : `${part.id}.${part.type}.${i}`,
        read: version => version.values[i],
    }));
    const listed = unfolded.has(part.id)
        ? fields
        : fields.filter((line, i) => i < MOST_FIELDS || varies(line)).slice(0, 2 * MOST_FIELDS);
    const own = part.id === node.id,
        name = element('bdi', {}, typeOf(part.type).name);
    return element(
        'tbody',
        {},
        !own &&
            element(
                'tr',
                {class: 'part'},
                element(
                    'th',
                    {colspan: 3},
                    element('div', {}, swatchOf(part), linkTo({node: part.id}, name), ...tags(part))
                )
            ),
        ...[...PLACE.filter(varies), ...listed].map(line => drawLine(node, part, line, compared)),
        listed.length < fields.length &&
            element(
                'tr',
                {},
                element(
                    'td',
                    {colspan: 3},
                    element('button', {'data-unfold': part.id}, `Show all ${counted(fields.length, 'field')}`)
                )
            )
    );
}

/**
 * @param {Frame} frame
 * @param {Details} node
 */
function drawFields(frame, node) {
    const compared = frame.differences !== null;
    const before =
        frame.before === null
            ? frame.lacksBefore
                ? 'Comparing…'
                : ''
            : main.playable
              ? 'Tick before'
              : 'Keyframe before';
    const headings = compared ? [sideBadge(0), sideBadge(1)] : [`Tick ${tickText(frame.sides[0].tick)}`, before];
    return element(
        'table',
        {class: 'fields'},
        element('colgroup', {}, element('col'), element('col'), element('col')),
        element(
            'thead',
            {},
            element('tr', {}, element('th', {}, 'Field'), ...headings.map(text => element('th', {}, text)))
        ),
        ...node.parts.map(part => drawPart(node, part, compared))
    );
}

/**
 * @param {Frame} frame
 * @param {Details} node
 */
function drawNode(frame, node) {
    const part = /** @type {Part | undefined} */ (node.parts[0]);
    const label = part || (lastSeen && lastSeen.id === node.id ? lastSeen : node);
    lastSeen = label;
    return [
        element(
            'div',
            {class: 'summary'},
            element(
                'nav',
                {'aria-label': 'Ancestors'},
                linkTo({node: ''}, 'Scene'),
                ...node.ancestors.flatMap(ancestor => [' › ', linkTo({node: ancestor.id}, nameOf(ancestor))])
            ),
            element(
                'h2',
                {},
                swatchOf(label),
                nameOf(label),
                part && part.owner ? element('span', {class: 'tag'}, `seat ${part.owner}`) : null,
                ...(part ? tags(part) : [])
            ),
            element('p', {class: 'mono'}, '#', element('span', {class: 'id'}, node.id)),
            element('p', {id: 'life'}, ...describeLife(node))
        ),
        part
            ? drawFields(frame, node)
            : element('p', {class: 'gone'}, `This node is not in tick ${tickText(frame.sides[0].tick)}.`),
    ];
}

/** @param {Frame} frame */
function drawScene(frame) {
    const facts = frame.sides.map((side, i) => {
        const file = info.files[i];
        const rows = {
            File: file.path,
            Game: file.game ? `${file.game}, version ${file.version}` : 'none',
            Seats: String(file.seats),
            Tick: tickText(side.tick),
            Nodes: side.nodes.toLocaleString('en'),
            Checksum: /^0+$/.test(side.checksum) ? 'none: it holds only some types' : side.checksum,
        };
        return element(
            'dl',
            {class: 'facts'},
            ...Object.entries(rows).flatMap(([name, text]) => [
                element(
                    'dt',
                    {},
                    name,
                    name === 'File' && info.files.length > 1 && ' ',
                    name === 'File' && info.files.length > 1 && sideBadge(i)
                ),
                element('dd', {class: name === 'Checksum' && 'mono'}, element('bdi', {}, text)),
            ])
        );
    });
    return [
        element(
            'div',
            {class: 'summary'},
            element('h2', {}, 'Scene'),
            element('p', {}, 'Select a node in the tree or on the map to see its fields.')
        ),
        ...facts,
    ];
}

/** @param {number} direction */
function moveFocus(direction) {
    const stops = /** @type {HTMLElement[]} */ ([...panel.querySelectorAll('a, button')]);
    const next = stops[stops.findIndex(stop => stop === document.activeElement) + direction];
    if (next) next.focus();
}

export function focusInspector() {
    // The fields of a node that has just been selected may still be on their way.
    focusAwaited = state.busy;
    const first = panel.querySelector('.fields button, .fields a');
    (first instanceof HTMLElement ? first : panel).focus();
}

export function startInspector() {
    panel.onclick = event => {
        const more = within(event, '[data-unfold]'),
            line = within(event, '[data-field]');
        const selectingText = !within(event, 'button') && String(getSelection());
        if (more) {
            unfolded.add(String(more.dataset.unfold));
            redraw();
        } else if (line && !within(event, 'a') && !selectingText) {
            go({plot: line.dataset.field});
            showTab('plot');
        }
    };
    panel.onkeydown = event => dispatchKey(event, {ArrowDown: () => moveFocus(1), ArrowUp: () => moveFocus(-1)});
    onFrame(frame => {
        update(panel, frame.node ? drawNode(frame, frame.node) : drawScene(frame));
        if (!focusAwaited || state.outdated || (frame.node ? frame.node.id : '') !== state.place.node) return;
        if (panel.contains(document.activeElement)) focusInspector();
        focusAwaited = false;
    });
}
