// The list of the fields in which two files differ.
import {byId, element, update} from './dom.mjs';
import {counted, sideBadge, tickText} from './files.mjs';
import {linkTo, onFrame} from './store.mjs';

const MOST_LISTED = 200; // as in frame.c

/**
 * A value, marked from the first character on in which it differs from the other.
 * @param {string} text
 * @param {string} other
 * @returns {Child[]}
 */
export function contrasted(text, other) {
    const letters = [...text],
        others = [...other];
    const same = letters.findIndex((letter, i) => letter !== others[i]);
    return same < 0 ? [text] : [letters.slice(0, same).join(''), element('mark', {}, letters.slice(same).join(''))];
}

/** @param {Difference} d */
function drawRow(d) {
    return element(
        'tr',
        {},
        element('td', {}, linkTo({node: d.id}, element('bdi', {}, d.path))),
        element('td', {}, element('bdi', {}, d.field)),
        element('td', {class: 'value'}, ...contrasted(d.a, d.b)),
        element('td', {class: 'value'}, ...contrasted(d.b, d.a))
    );
}

/** @param {Frame} frame */
function draw({differences, differing, sides}) {
    const panel = byId('differences');
    const more = differences !== null && differences.length >= MOST_LISTED;
    byId('difference-count').textContent =
        differences && differences.length ? `${differences.length}${more ? '+' : ''}` : '';
    if (panel.hidden) return;
    if (!differences || !differences.length) {
        const text = differences
            ? `No field differs at tick ${tickText(sides[0].tick)}.`
            : 'The two files have no keyframe of the same tick here. Give --game to compare any tick.';
        return update(panel, [element('p', {class: 'empty'}, text)]);
    }
    const headings = ['Node', 'Field'].map(text => element('th', {}, text));
    update(panel, [
        element(
            'table',
            {},
            element(
                'thead',
                {},
                element(
                    'tr',
                    {},
                    ...headings,
                    ...sides.map((side, i) => element('th', {}, sideBadge(i), ` tick ${tickText(side.tick)}`))
                )
            ),
            element('tbody', {}, ...differences.map(drawRow))
        ),
        more &&
            element(
                'p',
                {class: 'empty'},
                `These are the first ${MOST_LISTED} fields. `,
                linkTo({search: 'is:different'}, `List all ${counted(differing, 'node')} that differ`)
            ),
    ]);
}

export function startDifferences() {
    onFrame(draw);
}
