/* A timer whose node is disposed and its row reused: the goblin's poison never strikes the troll that takes its row. */
#include <inttypes.h>
#include <stdio.h>
#include <treering/treering.h>

typedef struct Monster {
    char name[8];
    int32_t health;
} Monster;

typedef struct Poison {
    int32_t damage;
} Poison;

static const tr_type MONSTER = {1}, POISON = {2};

/* A timer goes when its node does, so there is no need to ask whether `node` is still the same monster. */
static void sting(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)user;
    const Poison *poison = payload;
    Monster *monster = tr_write(world, node, MONSTER);
    if (monster) {
        monster->health -= poison->damage;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Monster), .handle = MONSTER,
                                .fields = {TR_FIELD_AS(Monster, name, TR_KIND_TEXT), TR_FIELD(Monster, health)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Poison), .fields = {TR_FIELD(Poison, damage)}, .handle = POISON,
                                       .category = TR_TIMER});
    tr_add_system(world, &(tr_system_desc){.name = "sting", .type = POISON, .on_timer = sting, .writes = {MONSTER}});
}

/* Steps up to a tick, and prints every row after each step. */
static bool run_until(tr_world *world, tr_tick tick) {
    while (tr_now(world) < tick) {
        if (tr_step(world, NULL) != TR_OK) {
            puts(tr_world_error(world)->message);
            return false;
        }
        uint32_t row = 0;
        tr_span s = tr_query(world, &(tr_query_desc){.terms = {{MONSTER, TR_READ}}});
        while (tr_next(&s)) {
            const Monster *monsters = s.read[0];
            for (uint32_t i = 0; i < s.count; i++) {
                printf("tick %" PRIu64 ": row %" PRIu32 " is the %s, health %" PRId32 "\n", tr_now(world), row++,
                       monsters[i].name, monsters[i].health);
            }
        }
    }
    return true;
}

int main(void) {
    const tr_game game = {.name = "timer", .define = define};
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &game}, 0, NULL, &error);
    if (!world) {
        puts(error.message);
        return 1;
    }

    const tr_id goblin = tr_add_child(world, tr_scene(world), MONSTER, &(Monster){"goblin", 30});
    const tr_id poison =
        tr_timer_start(world, &(tr_timer_desc){.type = POISON, .node = goblin, .every = 2, .payload = &(Poison){10}});
    bool ok = run_until(world, 3);
    printf("the poison is next due in tick %" PRIu64 "\n", tr_now(world) + tr_timer_left(world, poison));

    ok = ok && tr_dispose(world, goblin) == TR_OK;
    tr_add_child(world, tr_scene(world), MONSTER, &(Monster){"troll", 80});
    printf("the goblin is %s, and its poison is %s\n", tr_alive(world, goblin) ? "alive" : "gone",
           tr_alive(world, poison) ? "alive" : "gone");
    ok = ok && run_until(world, 6);

    tr_world_destroy(world);
    return !ok;
}
