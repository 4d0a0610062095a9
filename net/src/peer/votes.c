#include "votes.h"

#include "net/src/session/game_hash.h"
#include "sim/src/base/memory.h"

#include <string.h>

enum { LIST_SIZE = 16 /* in a ballot */ };

static uint32_t count_of(uint32_t voters) {
    uint32_t count = 0;
    for (; voters; voters &= voters - 1) {
        count++;
    }
    return count;
}

static bool has_majority(const tr_list *before, const tr_list *list) {
    const uint32_t voters = before->voters & ~(uint32_t)before->retired;
    return 2 * count_of(list->backers & voters) > count_of(voters);
}

static void tally(tr_votes *votes) {
    for (uint32_t i = 1; i < votes->count; i++) {
        const tr_list *before = &votes->lists[i - 1];
        tr_list *list = &votes->lists[i];
        list->retired |= before->retired & (tr_voters)~list->vacated;
        list->in_effect |= before->in_effect && has_majority(before, list);
        votes->decided = list->in_effect ? votes->first + i : votes->decided;
    }
}

/* Returns whether that was news. */
static bool merge(tr_list *list, const tr_list *news) {
    const tr_list before = *list;
    list->backers |= news->backers;
    list->retired |= news->retired;
    list->in_effect |= news->in_effect;
    return list->backers != before.backers || list->retired != before.retired || list->in_effect != before.in_effect;
}

static tr_list *find(tr_list *lists, uint32_t count, uint64_t id) {
    for (tr_list *list = lists; list < lists + TR_MIN(count, (uint32_t)TR_MAX_LISTS); list++) {
        if (list->id == id) {
            return list;
        }
    }
    return NULL;
}

static void add(tr_votes *votes, tr_list list) {
    const tr_list *heard = find(votes->heard, votes->heard_count, list.id);
    if (heard) {
        merge(&list, heard);
    }
    votes->lists[votes->count++] = list;
    tally(votes);
}

void tr_votes_begin(tr_votes *votes, tr_voters founders) {
    add(votes, (tr_list){.id = tr_hash_chain(0, founders, 0), .voters = founders, .in_effect = true});
}

/* A machine whose lists never take effect stops voting once it has no room for more. That is always safe. */
static void back(tr_votes *votes, tr_list successor, uint64_t cause) {
    if (votes->count == TR_MAX_LISTS) {
        votes->count = votes->decided > votes->first ? TR_MAX_LISTS - 1 : 0;
        memmove(votes->lists, votes->lists + 1, votes->count * sizeof *votes->lists);
        votes->first++;
    }
    if (votes->count > 0) {
        const tr_list *before = &votes->lists[votes->count - 1];
        successor.id = tr_hash_chain(before->id, cause, (uint64_t)successor.vacated << 16 | successor.voters);
        successor.backers = before->voters & votes->own;
        add(votes, successor);
    }
    votes->version++;
}

void tr_votes_change(tr_votes *votes, uint64_t tick, tr_voters vacated, tr_voters added) {
    if (votes->count > 0) {
        const tr_voters voters = (tr_voters)((votes->lists[votes->count - 1].voters & ~vacated) | added);
        back(votes, (tr_list){.voters = voters, .vacated = vacated}, tick);
    }
}

void tr_votes_close(tr_votes *votes, uint64_t checksum) {
    votes->closed = true;
    back(votes, (tr_list){0}, checksum);
}

void tr_votes_retire(tr_votes *votes) {
    if (votes->count > 0) {
        votes->lists[votes->count - 1].retired |= votes->own;
    }
}

void tr_votes_retire_founder(tr_votes *votes, tr_seat seat) {
    if (votes->count > 0 && votes->first == 0 && merge(votes->lists, &(tr_list){.retired = tr_voter(seat)})) {
        votes->version++;
        tally(votes);
    }
}

void tr_votes_learn_effect(tr_votes *votes, uint64_t id) {
    tr_list *list = find(votes->lists, votes->count, id);
    if (list && !list->in_effect) {
        list->in_effect = true;
        votes->version++;
        tally(votes);
    }
}

void tr_votes_write(const tr_votes *votes, uint64_t last, tr_writer *writer) {
    const uint64_t first = TR_MIN(votes->decided, last);
    tr_put_varint(writer, first);
    for (uint64_t number = first; votes->count > 0 && first >= votes->first && number <= last; number++) {
        const tr_list *list = &votes->lists[number - votes->first];
        tr_put_number(writer, list->id, 8);
        tr_put_number(writer, list->voters, 2);
        tr_put_number(writer, list->vacated, 2);
        tr_put_number(writer, list->backers, 2);
        tr_put_number(writer, list->retired, 2);
    }
}

static tr_list read_list(tr_reader *reader) {
    tr_list list = {.id = tr_get_number(reader, 8)};
    list.voters = (tr_voters)tr_get_number(reader, 2);
    list.vacated = (tr_voters)tr_get_number(reader, 2);
    list.backers = (tr_voters)tr_get_number(reader, 2);
    list.retired = (tr_voters)tr_get_number(reader, 2);
    return list;
}

static void hear(tr_votes *votes, const tr_list *news) {
    tr_list *ours = find(votes->lists, votes->count, news->id);
    tr_list *heard = find(votes->heard, votes->heard_count, news->id);
    if (ours) {
        /* The others hear each backer themselves, unless it has gone. Then passing on its vote may save the result. */
        votes->version += merge(ours, news) && !tr_votes_all_in_effect(votes);
    } else if (heard) {
        merge(heard, news);
    } else {
        votes->heard[votes->heard_count++ % TR_MAX_LISTS] = *news;
    }
}

bool tr_votes_read(tr_votes *votes, tr_reader reader, bool adopt) {
    const uint64_t first = tr_get_varint(&reader);
    const size_t count = tr_reader_left(&reader) / LIST_SIZE;
    if (reader.failed || first > INT64_MAX || count > TR_MAX_LISTS || tr_reader_left(&reader) % LIST_SIZE != 0) {
        return false;
    }
    if (adopt) {
        votes->count = 0;
        votes->first = votes->decided = first;
    }
    for (size_t i = 0; i < count; i++) {
        tr_list list = read_list(&reader);
        list.in_effect = i == 0;
        if (adopt) {
            add(votes, list);
        } else {
            hear(votes, &list);
        }
    }
    tally(votes);
    return true;
}
