// The bits of a node's marks, as in frame.h.
export const CHANGED = 1,
    BORN = 2,
    CHANGED_BELOW = 4,
    DIFFERS = 8,
    DIFFERS_BELOW = 16,
    ONLY_A = 32,
    ONLY_B = 64;
// On the map only: the point is where the second file has the node.
export const SECOND_POINT = 128;
