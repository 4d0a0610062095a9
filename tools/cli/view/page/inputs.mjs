// Each seat's input in this tick, and the tick's commands, joins and leaves.
import {byId, classes, element, update} from './dom.mjs';
import {sideBadge} from './files.mjs';
import {linkTo, onFrame} from './store.mjs';

/** @param {Entry[]} entries */
const inputsOf = entries => entries.filter(entry => entry.kind === 'input');

/**
 * @param {Entry} entry
 * @param {number | null} side null if every file has it
 */
function drawEvent(entry, side) {
    const who = entry.seat ? `Seat ${entry.seat}` : entry.to ? 'Another scene' : 'The server';
    const verb = entry.kind === 'command' ? 'sends ' : `${entry.kind}s`;
    return element(
        'div',
        {class: `event ${entry.kind}`},
        side !== null && sideBadge(side),
        element(
            'span',
            {},
            `${who} ${verb}`,
            entry.type && element('b', {}, element('bdi', {}, entry.type)),
            entry.to && ' to ',
            entry.to && linkTo({node: entry.to}, `#${entry.to.slice(-6)}`)
        ),
        element('bdi', {class: 'mono dim'}, entry.values.map(([name, text]) => `${name}=${text}`).join(' '))
    );
}

/** @param {Side[]} sides */
function drawEvents(sides) {
    const lists = sides.map(side => side.entries.filter(entry => entry.kind !== 'input' && entry.kind !== 'lag'));
    const same = JSON.stringify(lists[0]) === JSON.stringify(lists[lists.length - 1]);
    return (same ? [lists[0]] : lists).flatMap((list, side) => list.map(entry => drawEvent(entry, same ? null : side)));
}

/**
 * @param {Entry} input
 * @param {Entry | undefined} other what to mark it against: the other file's input, or else that of the tick before
 * @param {number | null} side
 * @param {Entry[]} entries
 */
function drawInput(input, other, side, entries) {
    const lag = entries.find(entry => entry.kind === 'lag' && entry.seat === input.seat);
    const cells = input.values.map(([, text], i) => {
        const marked = other && other.values[i] && other.values[i][1] !== text;
        const idle = !marked && /^(0|0\.0|false)$/.test(text);
        return element(
            'td',
            {class: classes({value: true, idle, [side === null ? 'changed' : 'differs']: marked})},
            text
        );
    });
    return element(
        'tr',
        {},
        element(
            'th',
            {},
            `Seat ${input.seat} `,
            side !== null && sideBadge(side),
            lag && element('span', {class: 'tag'}, `lag ${lag.lag.toFixed(2)}`)
        ),
        ...cells
    );
}

/** @param {Frame} frame */
function draw({sides}) {
    const panel = byId('input');
    if (panel.hidden) return;
    const [a, b] = sides.map(side => inputsOf(side.entries)),
        earlier = inputsOf(sides[0].earlier);
    const rows = a.flatMap((input, i) =>
        b && b[i] && JSON.stringify(b[i]) !== JSON.stringify(input)
            ? [drawInput(input, b[i], 0, sides[0].entries), drawInput(b[i], input, 1, sides[1].entries)]
            : [drawInput(input, earlier[i], null, sides[0].entries)]
    );
    const names = a.length ? a[0].values.map(([name]) => element('th', {}, element('bdi', {}, name))) : [];
    update(panel, [
        element('div', {}, ...drawEvents(sides)),
        names.length
            ? element(
                  'table',
                  {},
                  element('thead', {}, element('tr', {}, element('th'), ...names)),
                  element('tbody', {}, ...rows)
              )
            : element('p', {class: 'empty'}, 'This game has no input.'),
    ]);
}

export function startInputs() {
    onFrame(draw);
}
