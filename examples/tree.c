/* A human with a head that has eyes, and a bag of items, printed as a tree. */
#include <inttypes.h>
#include <stdio.h>
#include <treering/treering.h>

typedef struct Item {
    char name[12];
    uint32_t count;
} Item;

static const tr_type HUMAN = {1}, HEAD = {2}, EYE = {3}, BAG = {4}, ITEM = {5};

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){.name = "Human", .handle = HUMAN});
    tr_register(world, &(tr_type_desc){.name = "Head", .handle = HEAD});
    tr_register(world, &(tr_type_desc){.name = "Eye", .handle = EYE});
    tr_register(world, &(tr_type_desc){.name = "Bag", .handle = BAG});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Item), .handle = ITEM,
                                       .fields = {TR_FIELD_AS(Item, name, TR_KIND_TEXT), TR_FIELD(Item, count)}});
}

/* A human has one head and one bag, so those are components. Eyes and items come in numbers, so they are children. */
static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    const tr_id human = tr_add_child(world, tr_scene(world), HUMAN, NULL);
    const tr_id head = tr_add_component(world, human, HEAD, NULL);
    tr_add_child(world, head, EYE, NULL);
    tr_add_child(world, head, EYE, NULL);
    const tr_id bag = tr_add_component(world, human, BAG, NULL);
    tr_create(world, &(tr_node_desc){.type = ITEM, .parent = bag, .key = 3, .value = &(Item){"apple", 5}});
    tr_create(world, &(tr_node_desc){.type = ITEM, .parent = bag, .key = 7, .value = &(Item){"rope", 1}});
}

static void print_node(tr_world *world, tr_id node, int depth) {
    const tr_type type = tr_type_of(node);
    printf("%*s%s%s", 2 * depth, "", tr_role_of(world, node) == TR_COMPONENT ? "." : "", tr_type_name(world, type));
    if (type.number == ITEM.number) {
        const Item *item = tr_read(world, node, ITEM);
        printf("[%" PRIu64 "] %s x%" PRIu32, tr_key_of(world, node), item->name, item->count);
    }
    printf("\n");
}

/* NOLINTNEXTLINE(misc-no-recursion): this tree is shallow */
static void print_tree(tr_world *world, tr_id node, int depth) {
    enum { ROOM = 8 };
    tr_id below[ROOM];
    print_node(world, node, depth);
    const size_t components = tr_components(world, node, below, ROOM);
    for (size_t i = 0; i < components && i < ROOM; i++) {
        print_tree(world, below[i], depth + 1);
    }
    const size_t children = tr_children(world, node, below, ROOM);
    for (size_t i = 0; i < children && i < ROOM; i++) {
        print_tree(world, below[i], depth + 1);
    }
}

int main(void) {
    const tr_game game = {.name = "tree", .define = define, .start = start};
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &game}, 0, NULL, &error);
    if (!world) {
        puts(error.message);
        return 1;
    }
    print_tree(world, tr_scene(world), 0);

    puts("\nThe bag is disposed, and its items go with it:");
    const tr_id human = tr_first_child(world, tr_scene(world), HUMAN);
    const tr_status status = tr_dispose(world, tr_component(world, human, BAG));
    print_tree(world, tr_scene(world), 0);

    tr_world_destroy(world);
    return status != TR_OK;
}
