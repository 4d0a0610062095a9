#include "presenter.h"
#include "common/output.h"

#include <math.h>

#define BLEND_NS (CLI_SECOND_NS / 8)
#define LONGEST_BLEND TR_FIX(5) /* further than this, it is a respawn */
#define FLASH_SECONDS 3.0F

static void note_failure(presenter *s) {
    if (!s->error.status) {
        s->error = *tr_world_error(s->world);
    }
}

static tr_vec3 in_space(tr_vec2 at) {
    return (tr_vec3){at.x, at.y, 0};
}

static void on_position(tr_world *world, const tr_change *change, void *user) {
    presenter *s = user;
    const Position *before = change->before, *corrected = change->corrected;
    Sprite *sprite = tr_write(world, change->parent, s->sprite);
    /* A node that returns has kept its sprite. */
    if (change->kind == TR_APPEARED && !sprite && !tr_add_component(world, change->parent, s->sprite, NULL).bits) {
        note_failure(s);
    }
    if (sprite && corrected && tr_vec2_length(tr_vec2_sub(before->at, corrected->at)) < LONGEST_BLEND) {
        tr_blend_correct(&sprite->blend, in_space(before->at), in_space(corrected->at), s->now_ns, BLEND_NS);
        s->corrections++;
    }
}

static void on_health(tr_world *world, const tr_change *change, void *user) {
    const presenter *s = user;
    const Health *before = change->before, *after = change->after;
    Sprite *sprite = before && after ? tr_write(world, change->parent, s->sprite) : NULL;
    if (sprite && !s->jumped && (after->points < before->points || after->shield < before->shield)) {
        sprite->hurt_ns = s->now_ns;
    }
}

/* A client keeps the last score that it saw of a player who is out of sight. */
static void on_player(tr_world *world, const tr_change *change, void *user) {
    presenter *s = user;
    if (change->after) {
        const tr_seat seat = tr_owner_of(world, change->node);
        s->scores[seat <= TR_MAX_SEATS ? seat : 0] = (score){change->node, *(const Player *)change->after, true, false};
        return;
    }
    for (score *row = s->scores; row <= s->scores + TR_MAX_SEATS; row++) {
        if (tr_same(row->node, change->node)) {
            row->seated = row->out_of_view = change->out_of_view;
        }
    }
}

static void on_effect(tr_world *world, const tr_effect *effect, void *user) {
    presenter *s = user;
    const uint64_t age_ns = effect->age * (CLI_SECOND_NS / arena_game.tick_rate);
    tr_id node = tr_find_child(world, tr_scene(world), s->flash, effect->id.bits);
    if (effect->state != TR_PREDICTED && (!node.bits || !s->predicts)) {
        return;
    }
    node = node.bits ? node : tr_create(world, &(tr_node_desc){.type = s->flash, .key = effect->id.bits});
    Flash *flash = node.bits ? tr_write(world, node, s->flash) : NULL;
    if (!flash) {
        note_failure(s);
        return;
    }
    flash->type = effect->type;
    flash->state = s->predicts ? effect->state : TR_CONFIRMED;
    /* One that has changed, such as a bullet that missed after all and hit a wall, starts again. */
    flash->born_ns = effect->state == TR_PREDICTED || effect->changed ? s->now_ns - age_ns : flash->born_ns;
    flash->settled_ns = s->predicts ? s->now_ns : flash->born_ns;
    if (effect->state == TR_CANCELLED) {
        return;
    }
    if (effect->type.number == HIT.number) {
        flash->hit = *(const Hit *)effect->payload;
        flash->seat = tr_owner_of(world, flash->hit.victim);
    } else {
        flash->beam = *(const Beam *)effect->payload;
        flash->seat = tr_owner_of(world, effect->cause);
    }
}

cli_exit presenter_open(presenter *s, tr_world *world, bool predicts) {
    *s = (presenter){.world = world, .predicts = predicts};
    s->sprite = tr_register(world, &(tr_type_desc){TR_STRUCT(Sprite), .category = TR_LOCAL});
    s->flash = tr_register(world, &(tr_type_desc){TR_STRUCT(Flash), .category = TR_LOCAL});
    const bool ok = s->sprite.number && s->flash.number &&
                    !tr_listen(world, &(tr_listener_desc){POSITION, .on_change = on_position, .user = s}) &&
                    !tr_listen(world, &(tr_listener_desc){HEALTH, .on_change = on_health, .user = s}) &&
                    !tr_listen(world, &(tr_listener_desc){PLAYER, .on_change = on_player, .user = s}) &&
                    !tr_listen(world, &(tr_listener_desc){HIT, .on_effect = on_effect, .user = s}) &&
                    !tr_listen(world, &(tr_listener_desc){BEAM, .on_effect = on_effect, .user = s});
    return ok ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(world)->message);
}

static void sweep_flashes(const presenter *s) {
    for (tr_id node = tr_first_child(s->world, tr_scene(s->world), s->flash), next; node.bits; node = next) {
        const Flash *flash = tr_read(s->world, node, s->flash);
        next = tr_next_sibling(s->world, node);
        if (fabsf(presenter_seconds_since(s, flash->settled_ns)) > FLASH_SECONDS) {
            tr_dispose(s->world, node);
        }
    }
}

cli_exit presenter_update(presenter *s, uint64_t now_ns) {
    s->jumped = now_ns - s->now_ns > CLI_SECOND_NS / 2;
    s->now_ns = now_ns;
    if (tr_present(s->world)) {
        note_failure(s);
    }
    sweep_flashes(s);
    return s->error.status ? cli_complain(CLI_CHECK_FAILED, "%s", s->error.message) : CLI_OK;
}

float presenter_seconds_since(const presenter *s, uint64_t then_ns) {
    return seconds_between(then_ns, s->now_ns);
}

bool presenter_locate(const presenter *s, tr_id node, SDL_FPoint *at) {
    Position position;
    if (tr_read_drawn(s->world, node, POSITION, &position)) {
        return false;
    }
    const Sprite *sprite = tr_read(s->world, node, s->sprite);
    const tr_vec3 offset = sprite ? tr_blend_offset(&sprite->blend, s->now_ns) : (tr_vec3){0};
    *at = to_window(tr_vec2_add(position.at, (tr_vec2){offset.x, offset.y}));
    return true;
}

bool presenter_locate_confirmed(const presenter *s, tr_id node, SDL_FPoint *at) {
    /* A mirrored node is drawn in the past. It is never predicted, so there is nothing to confirm. */
    const bool mirrored = tr_drawn_time_of(s->world, node).tick + 1 < tr_now(s->world);
    const Position *position = mirrored ? NULL : tr_read_at(s->world, node, POSITION, tr_final_tick(s->world));
    if (position) {
        *at = to_window(position->at);
    }
    return position != NULL;
}

tr_id presenter_player(const presenter *s, tr_seat seat) {
    return seat ? tr_find_child(s->world, tr_scene(s->world), PLAYER, seat) : (tr_id){0};
}
