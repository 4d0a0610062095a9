/* libFuzzer's entry points. `--target=NAME` chooses the target. */
#include "game.h"
#include "targets.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

enum { MOST_LINES = 2048, MOST_GROWTH = 64 };

static const target *chosen;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static const char option[] = "--target=";
    const char *name = "";
    for (int i = 1; i < *argc; i++) {
        name = strncmp((*argv)[i], option, strlen(option)) == 0 ? (*argv)[i] + strlen(option) : name;
    }
    chosen = target_named(name);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    target_run(chosen, bytes, size);
    return 0;
}

static uint32_t split(const uint8_t *bytes, size_t size, line lines[MOST_LINES]) {
    script s = {bytes, size};
    uint32_t count = 0;
    script_number(&s, 1);
    while (count < MOST_LINES && script_next(&s, &lines[count])) {
        count++;
    }
    return count;
}

static void append_lines(memfile *out, const line *lines, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++) {
        append_number(out, lines[i].verb, 1);
        append_number(out, lines[i].body.left, 2);
        memfile_append(out, lines[i].body.at, lines[i].body.left);
    }
}

static size_t hand_over(memfile *made, uint8_t *bytes, size_t capacity) {
    const size_t size = made->size < capacity ? made->size : capacity;
    memcpy(bytes, made->bytes, size);
    memfile_free(made);
    return size;
}

/* Ids and ticks are 8 bytes, and making one equal to another is how cycles and duplicates come about. */
static void copy_word(memfile *body, tr_rng *rng) {
    enum { WORD = 8, TRIES = 64 };
    uint8_t *words[2];
    for (int i = 0; i < 2; i++) {
        int tries = 0;
        do {
            words[i] = body->bytes + tr_rng_below(rng, (uint32_t)body->size - WORD + 1);
        } while (++tries < TRIES && (words[i][7] != 0 || words[i][6] >> 4 != GAME_LOCATION));
    }
    memmove(words[0], words[1], WORD);
}

static void append_mutant(memfile *out, line original, tr_rng *rng) {
    static const uint8_t room[MOST_GROWTH];
    const size_t size = original.body.left;
    memfile body = {0};
    memfile_append(&body, original.body.at, size);
    memfile_append(&body, room, sizeof room);
    body.size = size;
    const uint32_t way = size >= 8 ? tr_rng_below(rng, 8) : 7;
    uint8_t *byte = body.bytes + tr_rng_below(rng, size ? (uint32_t)size : 1);
    if (way == 0 && size > 128) {
        copy_word(&body, rng);
    } else if (way <= 2) {
        *byte ^= (uint8_t)(1 << tr_rng_below(rng, 8));
        /* A stream of bits is out of step after a flip, and is sound again only if it ends in zeros soon after. */
        const size_t end = (size_t)(byte - body.bytes) + 2 + tr_rng_below(rng, 16);
        if (way == 2 && original.verb == DO_PACKET && end < size) {
            body.size = end;
            body.bytes[end - 1] = 0;
        }
    } else if (way == 3) {
        *byte = (uint8_t)(*byte + tr_rng_below(rng, 9) - 4);
    } else if (way == 4) {
        /* A small number becomes a huge one, if it is a `var`. */
        const size_t extra = 1 + tr_rng_below(rng, 9);
        memmove(byte + extra, byte, (size_t)(body.bytes + size - byte));
        memset(byte, 0xFF, extra);
        byte[extra] = (uint8_t)tr_rng_below(rng, extra == 9 ? 2 : 128);
        body.size += extra;
    } else {
        body.size = LLVMFuzzerMutate(body.bytes, size, size + (way == 5 ? 0 : MOST_GROWTH));
    }
    body.size = body.size < UINT16_MAX ? body.size : UINT16_MAX;
    append_line(out, original.verb, &body);
}

static uint8_t packet_kind(const line *l) {
    enum { INPUTS = 0x80 };
    const uint8_t kind = l->verb == DO_PACKET && l->body.left > 1 ? l->body.at[1] : 0;
    return kind & INPUTS ? INPUTS : kind;
}

/* Each kind of packet is as likely as any other, or a match's one relay would be lost among its inputs. */
static uint32_t pick_by_kind(const line *lines, uint32_t count, tr_rng *rng) {
    uint32_t seen[UINT8_MAX + 1] = {0}, picks[UINT8_MAX + 1] = {0}, kinds = 0;
    uint8_t chosen_kind = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t kind = packet_kind(&lines[i]);
        picks[kind] = tr_rng_below(rng, ++seen[kind]) == 0 ? i : picks[kind];
        chosen_kind = seen[kind] == 1 && tr_rng_below(rng, ++kinds) == 0 ? kind : chosen_kind;
    }
    return picks[chosen_kind];
}

static uint32_t pick_by_size(const line *lines, uint32_t count, const uint8_t *bytes, size_t size, tr_rng *rng) {
    const uint8_t *at = bytes + tr_rng_below(rng, (uint32_t)size);
    uint32_t i = 0;
    while (i + 1 < count && lines[i].body.at + lines[i].body.left <= at) {
        i++;
    }
    return i;
}

/* Changes one line and keeps the others in frame, which a mutation of plain bytes seldom does. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    static line lines[MOST_LINES];
    tr_rng rng = tr_rng_seed(seed, 0);
    const uint32_t count = split(bytes, size, lines);
    const uint32_t way = tr_rng_below(&rng, 32);
    if (count == 0 || way == 0) {
        return LLVMFuzzerMutate(bytes, size, capacity);
    }
    const uint32_t at =
        tr_rng_below(&rng, 2) ? pick_by_kind(lines, count, &rng) : pick_by_size(lines, count, bytes, size, &rng);
    const uint32_t other = tr_rng_below(&rng, count);
    uint32_t rest = at + 1;
    memfile out = {0};
    append_number(&out, way == 1 ? tr_rng_next(&rng) : bytes[0], 1);
    append_lines(&out, lines, 0, at);
    if (way == 2) {
        rest += tr_rng_below(&rng, count - at);
    } else if (way == 3) {
        lines[at].verb = (verb)tr_rng_below(&rng, VERB_COUNT);
        rest = at;
    } else if (way == 4 || way == 5) {
        append_lines(&out, lines, other, other + 1);
        rest = at;
    } else if (way == 6 || way == 7) {
        append_mutant(&out, lines[other], &rng);
        rest = at;
    } else if (way == 1) {
        rest = at;
    } else if (way != 8) {
        append_mutant(&out, lines[at], &rng);
    }
    append_lines(&out, lines, rest, count);
    return hand_over(&out, bytes, capacity);
}

/* Puts some of the second script's lines into the first. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *bytes, size_t capacity, unsigned seed) {
    static line ours[MOST_LINES], theirs[MOST_LINES];
    tr_rng rng = tr_rng_seed(seed, 0);
    const uint32_t our_count = split(first, first_size, ours);
    const uint32_t their_count = split(second, second_size, theirs);
    const uint32_t at = tr_rng_below(&rng, our_count + 1);
    const uint32_t from = tr_rng_below(&rng, their_count + 1);
    const uint32_t wanted = from + 1 + tr_rng_below(&rng, 4);
    memfile out = {0};
    append_number(&out, first_size ? first[0] : 0, 1);
    append_lines(&out, ours, 0, at);
    append_lines(&out, theirs, from, wanted < their_count ? wanted : their_count);
    append_lines(&out, ours, at, our_count);
    return hand_over(&out, bytes, capacity);
}
