/* A clip, against a plain note of what each of the client's frames showed. */
#include "arena.h"
#include "net/src/client/frame_recorder.h"
#include "sim/src/base/hash.h"
#include "sim/src/logic/drive.h"
#include "support/heap.h"
#include "support/memfile.h"
#include "support/served_match.h"

#include <string.h>

enum { MOST_FRAMES = 1024, PERCENT = 10000, MS = 1000000 };

static struct {
    uint64_t time_ns, sum, effects;
    tr_tick now, drawn;
} frames[MOST_FRAMES];
static uint32_t frame_count;
static uint64_t effects; /* a sum over those heard so far */

/* Of the tree and the drawn values, in any order. */
static uint64_t sum_up(tr_world *world) {
    uint64_t sum = 0;
    for (tr_type type = {0}; (type = tr_next_type(world, type)).number;) {
        const tr_layout *layout = &tr_type_info_at(world, type.number)->layout;
        tr_span s = tr_category_of(world, type) == TR_SIMULATED
                        ? tr_query(world, &(tr_query_desc){.terms = {{type, TR_READ}}})
                        : (tr_span){0};
        while (tr_next(&s)) {
            for (uint32_t i = 0; i < s.count; i++) {
                _Alignas(TR_MAX_VALUE_ALIGN) uint8_t value[TR_MAX_SENT_VALUE];
                require_ok(world, tr_read_drawn(world, s.ids[i], type, value));
                uint64_t words[] = {s.ids[i].bits,
                                    s.parents[i].bits,
                                    tr_owner_of(world, s.ids[i]),
                                    tr_key_of(world, s.ids[i]),
                                    tr_next_sibling(world, s.ids[i]).bits,
                                    tr_layout_hash_value(layout, tr_layout_find(layout, NULL), value, 0)};
                sum += tr_hash_words(words, COUNT_OF(words));
            }
        }
    }
    return sum;
}

static void hear(tr_world *world, const tr_effect *effect, void *user) {
    (void)world, (void)user;
    effects += effect->state == TR_PREDICTED ? tr_mix(effect->id.bits + effect->cause.bits) : 0;
}

static void listen_to_effects(tr_world *world) {
    for (tr_type type = {0}; (type = tr_next_type(world, type)).number;) {
        if (tr_category_of(world, type) == TR_EFFECT) {
            require_ok(world, tr_listen(world, &(tr_listener_desc){type, .on_effect = hear}));
        }
    }
}

static void note_frame(test_client *g) {
    if (g == g->served_match->clients[1]) {
        require(frame_count < MOST_FRAMES, "too many frames");
        frames[frame_count].time_ns = tr_network_clock(g->served_match->network, g->address);
        frames[frame_count].sum = sum_up(g->world);
        frames[frame_count].effects = effects;
        frames[frame_count].now = tr_now(g->world);
        frames[frame_count++].drawn = tr_drawn_time_of(g->world, tr_scene(g->world)).tick;
    }
}

static served_match *film(const tr_game *game, uint32_t seconds, uint64_t milliseconds) {
    served_match *v =
        served_match_open(&(served_match_desc){game, .seats = 3, .ticks = 10000, .first_tick = 500, .location = 7,
                                               .seed = 3, .conditions = {60000, 20000, 10 * PERCENT}, .bots = true});
    listen_to_effects(v->clients[1]->world);
    cr_assert_eq(tr_client_keep_frames(v->clients[1]->client, seconds), TR_OK);
    v->after_frame = note_frame;
    served_match_play(v, milliseconds);
    return v;
}

static tr_clip *must_open_clip(tr_clip_desc desc) {
    tr_error error;
    tr_clip *clip = tr_clip_open(&desc, &error);
    require(clip, "%s", error.message);
    return clip;
}

/* Plays it through, and then seeks at random. */
static void require_as_noted(tr_clip *clip) {
    tr_world *world = tr_clip_world(clip);
    const uint64_t start_ns = frames[frame_count - 1].time_ns - tr_clip_duration(clip);
    uint32_t first = 0;
    while (frames[first].time_ns < start_ns) {
        first++;
    }
    presenter watcher;
    presenter_open(&watcher, world, 0);
    listen_to_effects(world);
    effects = frames[first].effects;
    tr_rng rng = tr_rng_seed(1, 1);
    for (uint32_t step = first; step < frame_count + 40; step++) {
        const uint32_t i = step < frame_count ? step : first + tr_rng_below(&rng, frame_count - first);
        require(!tr_clip_seek(clip, frames[i].time_ns - start_ns), "%s", tr_clip_error(clip)->message);
        presenter_watch(&watcher);
        cr_assert(sum_up(world) == frames[i].sum && (step >= frame_count || effects == frames[i].effects), "frame %u",
                  i);
        cr_assert(tr_now(world) == frames[i].now && tr_drawn_time_of(world, tr_scene(world)).tick == frames[i].drawn);
    }
    cr_assert(frames[first].effects != frames[frame_count - 1].effects && tr_clip_seat(clip) == 1);
    tr_clip_close(clip);
    presenter_close(&watcher);
}

Test(clip, shows_each_frame_and_effect_again_from_memory_and_from_a_file) {
    const tr_game *const games[] = {&scripted_game, &arena_game};
    for (size_t i = 0; i < COUNT_OF(games); i++) {
        frame_count = 0;
        served_match *v = film(games[i], 3, 6500);
        tr_clip *clip = must_open_clip((tr_clip_desc){games[i], v->clients[1]->client});
        served_match_close(v);
        cr_assert(tr_clip_duration(clip) >= UINT64_C(3000) * MS && tr_clip_duration(clip) < UINT64_C(4100) * MS);
        memfile file = {0};
        const tr_file io = memfile_io(&file);
        cr_assert_eq(tr_clip_save(clip, &io), TR_OK);
        require_as_noted(clip);
        require_as_noted(must_open_clip((tr_clip_desc){games[i], .file = memfile_io(&file)}));
        memfile_free(&file);
    }
}

static void add_slider(tr_world *world) {
    scripted_add_crate(world, 1, (Crate){.speed = TR_FIX_ONE});
}

static double slider_at(tr_clip *clip, uint64_t time_ns) {
    Crate crate;
    tr_world *world = tr_clip_world(clip);
    cr_assert(!tr_clip_seek(clip, time_ns) && !tr_read_drawn(world, scripted_crate(world, 1), CRATE, &crate));
    return tr_fix_to_double(crate.x);
}

Test(clip, is_smooth_in_slow_motion_and_cannot_be_edited) {
    scripted.start = add_slider;
    served_match *v = film(&scripted_game, 1, 4000);
    tr_clip *clip = must_open_clip((tr_clip_desc){&scripted_game, v->clients[1]->client});
    for (uint64_t ns = 0; ns < UINT64_C(900) * MS; ns += UINT64_C(2) * MS) {
        const double from = slider_at(clip, ns);
        cr_assert_float_eq(slider_at(clip, ns + UINT64_C(2) * MS) - from, 0.12, 0.02);
    }
    cr_assert_eq(slider_at(clip, UINT64_MAX), slider_at(clip, tr_clip_duration(clip)));
    cr_assert_eq(tr_dispose(tr_clip_world(clip), scripted_crate(tr_clip_world(clip), 1)), TR_ERR_BUSY);
    tr_clip_close(clip);
    served_match_close(v);
}

static void require_refused(tr_clip_desc desc, tr_status status, const char *words) {
    tr_error error;
    cr_assert(!tr_clip_open(&desc, &error) && error.status == status && strstr(error.message, words), "%s",
              error.message);
}

static void add_type(tr_world *world) {
    register_number(world, &(tr_type_desc){.name = "More"});
}

Test(clip, is_refused_with_the_reason) {
    served_match *v = film(&scripted_game, 1, 1000);
    tr_client *client = v->clients[1]->client;
    tr_clip *clip = must_open_clip((tr_clip_desc){&scripted_game, client});
    memfile file = {0}, snapshot_file = {0};
    tr_file io = memfile_io(&file);
    cr_assert_eq(tr_clip_save(clip, &io), TR_OK);
    tr_clip_close(clip);
    io = memfile_io(&file);
    require_refused((tr_clip_desc){&scripted_game}, TR_ERR_INVALID, "either");
    require_refused((tr_clip_desc){&scripted_game, client, io}, TR_ERR_INVALID, "either");
    require_refused((tr_clip_desc){&arena_game, .file = io}, TR_ERR_MISMATCH, "another game");
    tr_error error;
    cr_assert(!tr_replay_open(&(tr_replay_desc){io}, &error) && strstr(error.message, "clip"));
    for (io.size = 1; io.size < file.size; io.size += 7) {
        require_refused((tr_clip_desc){&scripted_game, .file = io}, TR_ERR_DAMAGED, "cut short");
    }
    io = memfile_io(&file);
    io.max_size = 100;
    require_refused((tr_clip_desc){&scripted_game, .file = io}, TR_ERR_LIMIT, "max_size");
    tr_snapshot *snapshot = tr_snapshot_take(v->world, tr_now(v->world), NULL, 0);
    io = memfile_io(&snapshot_file);
    cr_assert_eq(tr_snapshot_save(snapshot, &io, NULL), TR_OK);
    require_refused((tr_clip_desc){&scripted_game, .file = memfile_io(&snapshot_file)}, TR_ERR_FORMAT,
                    "not a client's clip");
    scripted.define = add_type;
    require_refused((tr_clip_desc){&scripted_game, client}, TR_ERR_MISMATCH, "other types or fields");
    tr_client_keep_frames(client, 0);
    require_refused((tr_clip_desc){&scripted_game, client}, TR_ERR_ABSENT, "no frames");
    tr_snapshot_destroy(snapshot);
    memfile_free(&file);
    memfile_free(&snapshot_file);
    served_match_close(v);
}

/* Whether it could be played to its end. After a failure, the tree must still be whole. */
static bool plays_through(tr_clip_desc desc) {
    tr_clip *clip = tr_clip_open(&desc, NULL);
    bool whole = clip;
    for (uint64_t ns = 0; clip && ns < UINT64_C(1200) * MS; ns += UINT64_C(100) * MS) {
        whole &= !tr_clip_seek(clip, ns);
        whole &= !tr_present(tr_clip_world(clip));
    }
    tr_clip_close(clip);
    return whole;
}

Test(clip, fails_cleanly_whichever_allocation_fails) {
    served_match *v = film(&arena_game, 1, 1200);
    bool failed = true;
    for (uint64_t from = 1; failed; from++) {
        heap h = {.fail_from = from, .recovers = true};
        plays_through((tr_clip_desc){&arena_game, v->clients[1]->client, .allocator = heap_allocator(&h)});
        cr_assert_eq(h.bytes, 0);
        failed = h.allocations >= from;
    }
    served_match_close(v);
}

Test(clip, survives_forged_frames) {
    served_match *v = film(&scripted_game, 1, 1200);
    const tr_clip_frames *kept = &tr_frame_recorder_of(v->clients[1]->client)->frames;
    tr_rng rng = tr_rng_seed(5, 5);
    uint32_t played = 0;
    const uint32_t trials = (uint32_t)seed_count(600);
    for (uint32_t i = 0; i < trials; i++) {
        const tr_bytes *items = &kept->items[i % 2 ? 0 : tr_rng_below(&rng, kept->count)].items;
        const uint32_t bit = tr_rng_below(&rng, 8 * items->count);
        items->items[bit / 8] ^= (uint8_t)(1 << bit % 8);
        played += plays_through((tr_clip_desc){&scripted_game, v->clients[1]->client});
        items->items[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    cr_assert(played > 0 && played < trials);
    served_match_close(v);
}
