// The map's points, in the form that answer_map.c sends.
import {SECOND_POINT} from './marks.mjs';

const WORDS = 6; // of 32 bits, in one point

export class Points {
    /** @param {ArrayBuffer} buffer */
    constructor(buffer) {
        this.words = new Uint32Array(buffer);
        this.floats = new Float32Array(buffer);
        this.count = this.words.length / WORDS;
    }

    /** @param {number} i */
    id(i) {
        return [1, 0].map(half => this.words[WORDS * i + half].toString(16).padStart(8, '0')).join('');
    }

    /**
     * The points of one node.
     * @param {string} id
     */
    find(id) {
        const high = parseInt(id.slice(0, 8), 16),
            low = parseInt(id.slice(8), 16),
            found = [];
        for (let i = 0; i < this.count; i++) {
            if (this.words[WORDS * i] === low && this.words[WORDS * i + 1] === high) found.push(i);
        }
        return found;
    }

    /**
     * @param {number} i
     * @param {number} axis
     */
    at(i, axis) {
        return this.floats[WORDS * i + 2 + axis];
    }

    /** @param {number} i */
    type(i) {
        return this.words[WORDS * i + 5] & 0xffff;
    }

    /** @param {number} i */
    marks(i) {
        return (this.words[WORDS * i + 5] >>> 16) & 0xff;
    }

    /** @param {number} i */
    layer(i) {
        return this.words[WORDS * i + 5] >>> 24;
    }

    /** How many nodes of each type the first file has here, and whether any point is the second file's. */
    census() {
        /** @type {number[][]} */
        const byType = [];
        let second = false;
        for (let i = 0; i < this.count; i++) {
            if (this.marks(i) & SECOND_POINT) second = true;
            else (byType[this.type(i)] || (byType[this.type(i)] = [])).push(i);
        }
        const ids = new BigUint64Array(this.words.buffer);
        // A node has a point in each layer that it is in. The layers come one after another.
        const counts = byType.map(own =>
            this.layer(own[0]) === this.layer(own[own.length - 1])
                ? own.length
                : new Set(own.map(i => ids[(WORDS / 2) * i])).size
        );
        return {counts, second};
    }

    /**
     * The lowest and highest finite value along an axis, or null.
     * @param {number} axis
     */
    extent(axis) {
        let low = Infinity,
            high = -Infinity;
        for (let i = 0; i < this.count; i++) {
            const value = this.at(i, axis);
            if (value < low && value > -Infinity) low = value;
            if (value > high && value < Infinity) high = value;
        }
        return low <= high ? [low, high] : null;
    }
}
