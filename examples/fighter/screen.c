#include "screen.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { STAGE_COLUMNS = 33, BLEND_NS = 100000000 };

/* A local component of each fighter. */
typedef struct Sprite {
    tr_blend blend;
} Sprite;

/* A sound that was started on a guess, keyed by its effect's id. A real game keeps its mixer's channel here. */
typedef struct Voice {
    Noise noise;
} Voice;

static void add_caption(Screen *screen, const char *words) {
    const size_t used = strlen(screen->caption);
    (void)snprintf(screen->caption + used, sizeof screen->caption - used, "  %s", words);
}

static void on_fighter(tr_world *world, const tr_change *change, void *user) {
    const Screen *screen = user;
    const Fighter *before = change->before, *corrected = change->corrected;
    Sprite *sprite = tr_write(world, change->node, screen->sprite);
    if (change->kind == TR_APPEARED && !sprite) {
        tr_add_component(world, change->node, screen->sprite, NULL);
    } else if (corrected && sprite) {
        tr_blend_correct(&sprite->blend, (tr_vec3){.x = before->x}, (tr_vec3){.x = corrected->x}, screen->now_ns,
                         BLEND_NS);
    }
}

static void on_sound(tr_world *world, const tr_effect *effect, void *user) {
    static const char *const noises[] = {[WHOOSH] = "whoosh", [THUD] = "THUD", [CLACK] = "clack"};
    Screen *screen = user;
    const Sound *sound = effect->payload;
    char words[64];
    if (effect->state == TR_PREDICTED) {
        tr_create(world,
                  &(tr_node_desc){.type = screen->voice, .key = effect->id.bits, .value = &(Voice){sound->noise}});
        (void)snprintf(words, sizeof words, "%s (%d's %s)", noises[sound->noise], tr_owner_of(world, effect->cause),
                       MOVES[sound->move].name);
        add_caption(screen, words);
        return;
    }
    const tr_id node = tr_find_child(world, tr_scene(world), screen->voice, effect->id.bits);
    const Voice *voice = tr_read(world, node, screen->voice);
    if (voice && (effect->state == TR_CANCELLED || effect->changed)) {
        (void)snprintf(words, sizeof words, "[that %s was %s]", noises[voice->noise],
                       effect->state == TR_CANCELLED ? "a wrong guess" : noises[sound->noise]);
        add_caption(screen, words);
    }
    tr_dispose(world, node);
}

static void on_call(tr_world *world, const tr_effect *effect, void *user) {
    static const char *const lines[] = {[SAY_ROUND] = "Round",
                                        [SAY_FIGHT] = "Fight!",
                                        [SAY_KNOCKOUT] = "K.O.! The round goes to player",
                                        [SAY_TIME] = "Time! The round goes to player",
                                        [SAY_WINNER] = "The bout goes to player"};
    (void)world;
    const Call *call = effect->payload;
    char words[64];
    if (call->line == SAY_FIGHT || call->number == 0) {
        (void)snprintf(words, sizeof words, "\"%s\"", call->number ? lines[call->line] : "A draw");
    } else {
        (void)snprintf(words, sizeof words, "\"%s %" PRIu32 "\"", lines[call->line], call->number);
    }
    add_caption(user, words);
}

bool screen_open(Screen *screen, tr_world *world) {
    *screen = (Screen){0};
    screen->sprite = tr_register(world, &(tr_type_desc){TR_STRUCT(Sprite), .category = TR_LOCAL});
    if (!screen->sprite.number) {
        return false;
    }
    screen->voice = tr_register(world, &(tr_type_desc){TR_STRUCT(Voice), .category = TR_LOCAL});
    return screen->voice.number &&
           !tr_listen(world, &(tr_listener_desc){.type = FIGHTER, .on_change = on_fighter, .user = screen}) &&
           !tr_listen(world, &(tr_listener_desc){.type = SOUND, .on_effect = on_sound, .user = screen}) &&
           !tr_listen(world,
                      &(tr_listener_desc){.type = CALL, .on_effect = on_call, .user = screen, .confirmed_only = true});
}

static int column_of(tr_fix x) {
    const tr_fix from_left = tr_fix_clamp(x, -WALL, WALL) + WALL;
    return (int)(from_left * (STAGE_COLUMNS - 1) / (2 * WALL));
}

static bool draw(const Screen *screen, tr_world *world) {
    static const char glyphs[][SEATS + 1] = {
        [STANDING] = "12", [GUARDING] = "][", [ATTACKING] = "><", [BLOCK_STUN] = "}{", [HIT_STUN] = "**"};
    char stage[STAGE_COLUMNS + 1] = {0};
    memset(stage, '_', STAGE_COLUMNS);
    Fighter fighters[SEATS];
    for (int i = 0; i < SEATS; i++) {
        const tr_id node = fighter_of(world, (tr_seat)(i + 1));
        const Sprite *sprite = tr_read(world, node, screen->sprite);
        if (!sprite || tr_read_drawn(world, node, FIGHTER, &fighters[i])) {
            return false;
        }
        const tr_fix x = fighters[i].x + tr_blend_offset(&sprite->blend, screen->now_ns).x;
        stage[column_of(x)] = glyphs[fighters[i].stance][i];
    }
    printf("%4" PRIu64 "  %3" PRId32 " %s %3" PRId32 "%s\n", tr_now(world), fighters[0].health, stage,
           fighters[1].health, screen->caption);
    return true;
}

bool screen_show(Screen *screen, tr_world *world, uint64_t now_ns) {
    screen->now_ns = now_ns;
    screen->caption[0] = '\0';
    return !tr_present(world) && (!screen->caption[0] || draw(screen, world));
}
