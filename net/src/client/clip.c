/* Playing a clip. Its world is like a client's in which every node is mirrored. */
#include "clip_file.h"
#include "frame_recorder.h"
#include "mirror.h"
#include "net/src/session/game_hash.h"
#include "sim/src/store/find.h"
#include "sim/src/store/hook.h"

#include <treering/clip.h>

#include <inttypes.h>

#define LONGEST_PLAY_NS TR_SECOND_NS

struct tr_clip {
    tr_external_source source; /* first, so that its callbacks can find the rest */
    tr_allocator allocator;
    tr_error error;
    tr_footage footage;
    tr_world *world;
    uint32_t at;            /* the frame that the world shows; TR_NONE after a failure */
    tr_picture shown, next; /* of that frame and the one after, which is empty at the end */
    uint64_t time_ns;
    double share;                   /* of the way to the next frame */
    TR_LIST(uint32_t) stack, marks; /* for show_nodes */
};

static bool sample(const tr_external_source *source, tr_id node, tr_instant time, uint8_t *packed) {
    const tr_clip *clip = (const tr_clip *)source;
    const tr_type_info *info = tr_type_info_at(clip->world, tr_id_type(node));
    const tr_picture_item *from = clip->at == TR_NONE ? NULL : tr_picture_find(&clip->shown, node);
    const tr_picture_item *to = from ? tr_picture_find(&clip->next, node) : NULL;
    (void)time;
    if (to) {
        tr_copy(packed, clip->shown.values.items + from->value, info->layout.packed_size);
        tr_interpolate(info, packed, clip->next.values.items + to->value, (tr_fix)(clip->share * (double)TR_FIX_ONE));
    }
    return to != NULL;
}

static bool is_stale(const tr_external_source *source, tr_id node) {
    const tr_clip *clip = (const tr_clip *)source;
    (void)node;
    return clip->at == TR_NONE || clip->footage.frames.items[clip->at].stale;
}

static bool has_left_view(const tr_external_source *source, tr_id node) {
    (void)source, (void)node;
    return false;
}

static void ignore_disposal(tr_id node, bool external, void *user) {
    (void)node, (void)external, (void)user;
}

/* Removes the nodes that the picture lacks. That moves rows, so each row is checked again until its node stays. */
static tr_status remove_others(const tr_clip *clip, tr_arena *arena) {
    for (uint32_t row = arena->count; row-- > 0;) {
        while (row < arena->count && !tr_picture_find(&clip->shown, arena->ids[row])) {
            if (tr_dispose_without_hooks(clip->world, (tr_node){arena, row}, ignore_disposal, NULL)) {
                return tr_world_error(clip->world)->status;
            }
        }
    }
    return TR_OK;
}

/* A node that has no place in the tree, which only a forged file gives, is left out. */
static tr_status show_node(const tr_clip *clip, const tr_picture_item *item) {
    tr_world *world = clip->world;
    const tr_record record = tr_mirrored_record(&(tr_version){.record = item->record});
    tr_node node = tr_find_unchecked(world, record.id);
    if (!node.arena || !tr_mirror_is_placed(node, &record)) {
        tr_node occupant;
        const tr_node parent = tr_find_unchecked(world, record.parent);
        if (!parent.arena || !tr_mirror_fits(world, &record, parent, &occupant)) {
            return TR_OK;
        }
        if ((occupant.arena && tr_dispose_without_hooks(world, occupant, ignore_disposal, NULL)) ||
            tr_mirror_place(world, &record, tr_find_unchecked(world, record.parent), &node)) {
            return tr_world_error(world)->status;
        }
    }
    return tr_mirror_write(world, node, clip->shown.values.items + item->value);
}

/* Shows each node after its ancestors. */
static tr_status show_nodes(tr_clip *clip) {
    const tr_picture *picture = &clip->shown;
    if (!TR_RESERVE(&clip->allocator, clip->stack, picture->nodes.count + 1) ||
        !TR_RESERVE(&clip->allocator, clip->marks, picture->nodes.count + 1)) {
        return tr_out_of_memory(clip->world);
    }
    memset(clip->marks.items, 0, picture->nodes.count * sizeof *clip->marks.items);
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < picture->nodes.count && !status; i++) {
        uint32_t depth = 0;
        for (const tr_picture_item *item = &picture->nodes.items[i];
             item && !clip->marks.items[item - picture->nodes.items]++;
             item = tr_picture_find(picture, item->record.parent)) {
            clip->stack.items[depth++] = (uint32_t)(item - picture->nodes.items);
        }
        while (depth > 0 && !status) {
            status = show_node(clip, &picture->nodes.items[clip->stack.items[--depth]]);
        }
    }
    return status;
}

static tr_status show_picture(tr_clip *clip) {
    tr_world *world = clip->world;
    tr_status status = TR_OK;
    tr_set_controller(world, TR_BY_CALLER);
    tr_history_reset(world, clip->footage.frames.items[clip->at].now);
    TR_EACH_TYPE(type, tr_stateful_types(world)) {
        status = status || tr_type_info_at(world, type)->category == TR_FOREIGN
                     ? status
                     : remove_others(clip, tr_arena_at(world, type));
    }
    status = status ? status : show_nodes(clip);
    tr_set_controller(world, TR_BY_PLAYBACK);
    if (status) {
        clip->error = *tr_world_error(world);
    }
    return status;
}

static tr_status play_effects(tr_clip *clip) {
    tr_outboxes *outboxes = tr_outboxes_of(clip->world);
    tr_outbox *outbox = &outboxes->effects;
    if (!TR_RESERVE(&clip->allocator, outbox->entries, outbox->entries.count + clip->shown.effects.count)) {
        return tr_error_set(&clip->error, TR_ERR_NO_MEMORY, "out of memory for a clip's effects");
    }
    for (uint32_t i = 0; i < clip->shown.effects.count; i++) {
        const tr_picture_item *effect = &clip->shown.effects.items[i];
        const uint32_t type = tr_id_type(effect->record.id);
        if (tr_typeset_has(&outboxes->wanted_effects, type)) {
            tr_outbox_entry *entry = &outbox->entries.items[outbox->entries.count++];
            *entry = (tr_outbox_entry){.tick = effect->record.place.tick,
                                       .id = effect->record.id,
                                       .node = effect->record.parent,
                                       .type = (uint16_t)type,
                                       .external = true};
            tr_layout_unpack(&tr_type_info_at(clip->world, type)->payload, entry->payload,
                             clip->shown.values.items + effect->value, 1);
        }
    }
    outbox->final_count = outbox->entries.count;
    return TR_OK;
}

/* Makes `next` the picture of a frame, from `shown` as that of the one before. */
static tr_status decode(tr_clip *clip, uint32_t index) {
    const tr_footage *footage = &clip->footage;
    if (index == footage->frames.count) {
        tr_picture_clear(&clip->next);
        return TR_OK;
    }
    const tr_status status =
        tr_picture_decode(clip->world, &clip->next, &clip->shown, &footage->frames.items[index], footage->most_bytes);
    const char *problem = status == TR_ERR_DAMAGED ? "is damaged" : "needs more memory than it may have";
    return status ? tr_error_set(&clip->error, status, "frame %" PRIu32 " of the clip %s", index, problem) : TR_OK;
}

static tr_status go_to_frame(tr_clip *clip, uint32_t target, bool with_effects) {
    uint32_t next = target;
    while (!clip->footage.frames.items[next].key) {
        next--;
    }
    const bool goes_on = clip->at < target && (with_effects || next <= clip->at);
    next = goes_on ? clip->at + 1 : next;
    tr_status status = goes_on ? TR_OK : decode(clip, next);
    for (; next <= target && !status; next++) {
        const tr_picture older = clip->shown;
        clip->shown = clip->next;
        clip->next = older;
        status = goes_on && with_effects ? play_effects(clip) : TR_OK;
        status = status ? status : decode(clip, next + 1);
    }
    clip->at = target;
    status = status ? status : show_picture(clip);
    clip->at = status ? TR_NONE : target;
    return status;
}

static uint32_t frame_at(const tr_clip_frames *frames, uint64_t time_ns) {
    uint32_t low = 0;
    for (uint32_t high = frames->count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(frames->items[middle].time_ns <= time_ns ? &low : &high) = middle;
    }
    return low;
}

tr_status tr_clip_seek(tr_clip *clip, uint64_t time_ns) {
    if (tr_is_simulating(clip->world) || tr_is_in_callback(clip->world)) {
        return tr_error_set(&clip->error, TR_ERR_BUSY, "tr_clip_seek cannot be called from a callback");
    }
    const tr_clip_frames *frames = &clip->footage.frames;
    const uint64_t time = frames->items[0].time_ns + TR_MIN(time_ns, tr_clip_duration(clip));
    const uint32_t target = frame_at(frames, time);
    const tr_status status =
        target == clip->at ? TR_OK : go_to_frame(clip, target, time - clip->time_ns <= LONGEST_PLAY_NS);
    const tr_clip_frame *frame = &frames->items[target];
    clip->time_ns = time;
    clip->share =
        time > frame->time_ns ? (double)(time - frame->time_ns) / (double)(frame[1].time_ns - frame->time_ns) : 0;
    clip->source.time = frame->drawn;
    return status;
}

static tr_status copy_footage(tr_clip *clip, const tr_frame_recorder *recorder) {
    const tr_world *world = recorder->receiver->driver->world;
    tr_footage *footage = &clip->footage;
    *footage = (tr_footage){.fields = tr_hash_game(world, true).fields,
                            .location = tr_location_of(tr_scene(world)),
                            .seats = tr_seat_count(world),
                            .seat = recorder->receiver->seat,
                            .most_bytes = UINT64_MAX};
    if (recorder->frames.count == 0) {
        return tr_error_set(&clip->error, TR_ERR_ABSENT,
                            "the client has no frames; call tr_client_keep_frames, and then tr_present");
    }
    bool ok = tr_origin_copy(&footage->origin, &clip->allocator, tr_origin_of(world));
    for (uint32_t i = 0; ok && i < recorder->frames.count; i++) {
        const tr_clip_frame *frame = &recorder->frames.items[i];
        ok = tr_clip_frames_add(&footage->frames, &clip->allocator, *frame,
                                tr_reader_of(frame->items.items, frame->items.count));
    }
    return ok ? TR_OK : tr_error_set(&clip->error, TR_ERR_NO_MEMORY, "out of memory for a clip");
}

/* The game's `start` runs for the sake of its foreign state and its maps. Its nodes go with the first frame. */
static tr_status start_world(tr_clip *clip, const tr_game *game) {
    const tr_footage *footage = &clip->footage;
    const tr_origin *origin = &footage->origin;
    if (!game->name || strcmp(game->name, origin->game) != 0) {
        return tr_error_set(&clip->error, TR_ERR_MISMATCH, "the clip is of another game, '%s'", origin->game);
    }
    const tr_match_desc match = {game,
                                 footage->seats,
                                 footage->location,
                                 origin->first_tick,
                                 origin->setup.items,
                                 origin->setup.count,
                                 .late_seats = footage->seats};
    clip->world = tr_game_start(&match, 0, &clip->allocator, &clip->error);
    if (!clip->world) {
        return clip->error.status;
    }
    if (tr_hash_game(clip->world, true).fields != footage->fields) {
        return tr_error_set(&clip->error, TR_ERR_MISMATCH,
                            "the clip is of a version of the game with other types or fields");
    }
    tr_typeset predicted;
    if (!tr_mirror_begin(clip->world, &predicted) || tr_present_attach_driver(clip->world, &clip->source)) {
        return tr_error_set(&clip->error, TR_ERR_NO_MEMORY, "out of memory for a clip");
    }
    return tr_check_sent_types(clip->world, &clip->error);
}

static tr_status check_desc(const tr_clip_desc *desc, tr_error *error) {
    if (!desc->game || !desc->client == !(desc->file.path || desc->file.read)) {
        return tr_error_set(error, TR_ERR_INVALID, "a clip needs a game, and either a client or a file");
    }
    return TR_REQUIRE_RESERVED(desc, error);
}

tr_clip *tr_clip_open(const tr_clip_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (check_desc(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_clip *clip = tr_alloc(&allocator, 1, sizeof *clip);
    if (!clip) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a clip");
        return NULL;
    }
    *clip = (tr_clip){.source = {.sample = sample, .is_stale = is_stale, .has_left_view = has_left_view},
                      .allocator = allocator,
                      .at = TR_NONE};
    const tr_status status = desc->client ? copy_footage(clip, tr_frame_recorder_of(desc->client))
                                          : tr_footage_load(&clip->footage, &desc->file, &allocator, &clip->error);
    if (status || start_world(clip, desc->game) || tr_clip_seek(clip, 0)) {
        tr_error_set(error, clip->error.status, "%s", clip->error.message);
        tr_clip_close(clip);
        return NULL;
    }
    return clip;
}

void tr_clip_close(tr_clip *clip) {
    if (clip) {
        const tr_allocator allocator = clip->allocator;
        tr_world_destroy(clip->world);
        tr_footage_release(&clip->footage, &allocator);
        tr_picture_release(&clip->shown, &allocator);
        tr_picture_release(&clip->next, &allocator);
        tr_free(&allocator, clip->stack.items);
        tr_free(&allocator, clip->marks.items);
        tr_free(&allocator, clip);
    }
}

const tr_error *tr_clip_error(const tr_clip *clip) {
    return &clip->error;
}

tr_world *tr_clip_world(const tr_clip *clip) {
    return clip->world;
}

tr_seat tr_clip_seat(const tr_clip *clip) {
    return clip->footage.seat;
}

uint64_t tr_clip_duration(const tr_clip *clip) {
    const tr_clip_frames *frames = &clip->footage.frames;
    return frames->items[frames->count - 1].time_ns - frames->items[0].time_ns;
}

tr_status tr_clip_save(tr_clip *clip, const tr_file *file) {
    return tr_footage_save(&clip->footage, file, &clip->allocator, &clip->error);
}
