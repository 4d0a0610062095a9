// The header's file names, and the notices below it.
import {byId, element, update} from './dom.mjs';
import {counted, info, main, sideBadge, tickText} from './files.mjs';
import {linkTo, onPlace, state} from './store.mjs';

/**
 * @param {'good' | 'bad' | 'warning'} tone
 * @param {Child[]} content
 */
const notice = (tone, ...content) => element('div', {class: `notice ${tone}`}, element('span', {}, ...content));

/** @param {string} text */
const code = text => element('bdi', {class: 'mono'}, text);

/** @param {Parting} parting */
function describeParting({cause, tick, seat, field, a, b}) {
    const [first, second] = info.files;
    const at = state.place.tick === tick ? `tick ${tickText(tick)}` : linkTo({tick}, `tick ${tickText(tick)}`);
    if (first.snapshot && second.snapshot && first.first !== second.first) {
        return [
            element('b', {}, 'The state differs'),
            ` between A at tick ${tickText(first.first)} and B at tick ${tickText(second.first)}.`,
        ];
    }
    if (cause === 'input') {
        return [
            element('b', {}, 'The input first differs at ', at),
            ': ',
            code(field),
            ` of seat ${seat} is `,
            code(a),
            ' in A and ',
            code(b),
            ' in B.',
        ];
    }
    if (cause === 'commands')
        return [element('b', {}, 'The input first differs at ', at), ', in its commands, joins or leaves.'];
    if (first.snapshot || second.snapshot) return [element('b', {}, 'The state differs at ', at), '.'];
    return [
        element('b', {}, 'The state first differs at ', at),
        tick === info.first ? ', the first that both have.' : ', although the inputs were the same.',
    ];
}

function comparison() {
    const [a, b] = info.files;
    if (!b || info.messages.some(message => message.startsWith('cannot compare'))) return null;
    if (info.parting) return notice('bad', ...describeParting(info.parting));
    if (a.first === b.first && a.last === b.last) return notice('good', 'The two files are the same.');
    const [ours, theirs] = info.files.map(file =>
        file.snapshot ? `tick ${tickText(file.first)}` : `ticks ${tickText(file.first)} to ${tickText(file.last)}`
    );
    return notice('good', `They agree where they can be compared, but A has ${ours}, and B ${theirs}.`);
}

/** Says so if the state is not simply that of the chosen tick. */
function substitutes() {
    const {frame} = state;
    if (!frame || main.snapshot) return [];
    const shown = frame.sides[info.files.indexOf(main)].tick;
    const instead =
        shown !== frame.tick &&
        ` The state shown is that of tick ${tickText(shown)}, the ${shown > frame.tick ? 'next that both files have recorded' : 'keyframe before'}.`;
    if (!main.playable) {
        return [
            notice(
                'warning',
                element('b', {}, 'Keyframes only.'),
                ' To see every tick, give the game with ',
                code('--game LIB.so'),
                '.',
                instead
            ),
        ];
    }
    if (info.stopBefore !== null && frame.tick >= info.stopBefore) {
        const heading = element('b', {}, `The game is not run from tick ${tickText(info.stopBefore)} on`);
        return [notice('warning', heading, ', where it has crashed, hung or failed.', instead)];
    }
    const failed = frame.sides.filter(side => side.problem);
    if (!failed.length) return [];
    const names = frame.sides.length > 1 ? ['A', 'B'] : ['the recording'];
    const which = failed.length > 1 ? 'either file' : names[frame.sides.indexOf(failed[0])];
    // Two checksums would add nothing to the notice that the files part.
    const telling = failed.find(side => !info.parting || side.stepFailed);
    return [
        notice(
            'warning',
            element('b', {}, `The game does not reproduce ${which} here`),
            telling && element('bdi', {}, `: ${telling.problem}`),
            '.',
            instead || (failed.some(side => side.diverged) && ' The state shown is what the game makes now.')
        ),
    ];
}

/**
 * Replaces the page by a message.
 * @param {string} message
 */
export function showFailure(message) {
    document.body.className = 'failed';
    byId('failure').hidden = false;
    byId('failure-message').textContent = message;
}

/** @param {FileInfo} file */
const baseName = file => file.path.slice(file.path.lastIndexOf('/') + 1);

export function startNotices() {
    const names = info.files.map(baseName),
        ambiguous = names[0] === names[1];
    document.title = `${names.join(' and ')} · treering`;
    update(
        byId('files'),
        info.files.map((file, i) =>
            element(
                'span',
                {class: 'file', title: file.path},
                info.files.length > 1 && sideBadge(i),
                element('bdi', {}, ambiguous ? file.path : names[i]),
                element(
                    'span',
                    {class: 'dim'},
                    file.game && element('bdi', {}, file.game),
                    file.game && ' · ',
                    file.snapshot ? `snapshot of tick ${tickText(file.first)}` : counted(file.last - file.first, 'tick')
                )
            )
        )
    );
    onPlace(() => {
        if (state.error && !state.frame) showFailure(state.error);
        update(byId('notices'), [
            state.error && notice('bad', element('bdi', {}, state.error)),
            comparison(),
            ...info.messages.map(message => notice('warning', element('bdi', {}, message))),
            ...substitutes(),
        ]);
    });
}
