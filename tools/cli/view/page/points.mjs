// The map's points, in the form that answer_map.c sends.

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
