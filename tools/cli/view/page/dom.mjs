// Making and updating elements. Text only ever becomes a text node, so a game's names cannot become markup.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 */
export function find(selector, kind) {
    const found = document.querySelector(selector);
    if (!(found instanceof kind)) throw new Error(`the page lacks ${selector}`);
    return found;
}

/** @param {string} id */
export const byId = id => find(`#${id}`, HTMLElement);

/**
 * @param {string} tag
 * @param {Record<string, string | number | false | undefined>} attributes false leaves one out, and --name is a style
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (value === false || value === undefined) continue;
        if (name.startsWith('--')) made.style.setProperty(name, String(value));
        else made.setAttribute(name, String(value));
    }
    for (const child of children) if (child) made.append(child);
    return made;
}

/** @param {Record<string, unknown>} names */
export const classes = names =>
    Object.keys(names)
        .filter(name => names[name])
        .join(' ');

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} wanted
 */
function copyAttributes(old, wanted) {
    for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
    for (const {name, value} of wanted.attributes) {
        if (old.getAttribute(name) === value) continue;
        // The page's security policy forbids setting a style as an attribute.
        if (name === 'style') old.style.cssText = value;
        else old.setAttribute(name, value);
    }
}

/**
 * Gives an element these children, but keeps the ones that it has where it can. Focus and a click in progress then
 * survive the redraws of playback.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, children) {
    let old = parent.firstChild;
    for (const child of children) {
        if (!child) continue;
        const wanted = typeof child === 'string' ? new Text(child) : child;
        const next = old && old.nextSibling;
        if (!old) {
            parent.append(wanted);
        } else if (old.nodeName !== wanted.nodeName) {
            old.replaceWith(wanted);
        } else if (old instanceof HTMLElement && wanted instanceof HTMLElement && !old.isEqualNode(wanted)) {
            copyAttributes(old, wanted);
            update(old, [...wanted.childNodes]);
        } else if (old.nodeValue !== wanted.nodeValue) {
            old.nodeValue = wanted.nodeValue;
        }
        old = next;
    }
    while (old) {
        const next = old.nextSibling;
        old.remove();
        old = next;
    }
}

/**
 * The nearest element, from an event's target upward, that fits the selector.
 * @param {Event} event
 * @param {string} selector
 */
export function within(event, selector) {
    const found = event.target instanceof Element ? event.target.closest(selector) : null;
    return found instanceof HTMLElement ? found : null;
}

/**
 * Runs the action for the key that was pressed, if there is one. The key then does nothing else.
 * @param {KeyboardEvent} event
 * @param {Record<string, (() => unknown) | undefined>} actions by key, with letters in lower case
 */
export function dispatchKey(event, actions) {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    // Some keyboards need AltGr for brackets, which arrives as Ctrl and Alt together.
    const modified = (event.ctrlKey || event.altKey) && !event.getModifierState('AltGraph');
    if (!action || modified || event.metaKey || event.defaultPrevented) return;
    event.preventDefault();
    action();
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
