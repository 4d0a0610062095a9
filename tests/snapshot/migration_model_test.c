/* Seeded random patches of a random game, against a model that knows each field by an identity which no patch changes.
 * The model holds numbers as long doubles, and shares no code with the library. */
#include "support/expect.h"
#include "support/memfile.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the model needs to hold any 64-bit integer exactly");

enum { TYPES = 10, FIELDS = 10, ELEMENTS = 5, NODES = 40, VERSIONS = 4, RULES = 200, NAME = 16, VALUE = 1024 };

typedef struct field {
    int identity;
    char name[NAME];
    tr_kind kind;
    uint32_t width, count;
    uint32_t structs; /* if not 0, it is the member "v" of an array of so many structs */
    int fallback;     /* its default, if its type has defaults */
} field;

typedef struct type {
    int identity;
    char name[NAME];
    uint16_t number;
    bool timer, has_defaults;
    field fields[FIELDS];
    int field_count;
} type;

typedef struct rule {
    char type[NAME], field[2 * NAME], renamed_to[2 * NAME];
    bool removed, narrowed;
    uint32_t before_version;
} rule;

typedef struct schema {
    type types[TYPES];
    int type_count;
    rule rules[RULES];
    int rule_count, rules_given; /* the game has only the first so many */
    uint32_t version;
} schema;

typedef struct cell {
    long double number;
    int node; /* for an id: its index, or -1 */
    char text[24];
} cell;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for its initializer */
typedef struct node {
    int type, parent; /* an identity, and an index or -1 */
    bool component;
    uint64_t key;
    tr_seat owner;
    uint32_t ticks_left;
    tr_id id;
    struct {
        int identity;
        cell cells[ELEMENTS];
    } values[FIELDS];
} node;

static tr_rng rng;
static int identities;
static node nodes[NODES];
static int node_count;

static uint32_t below(uint32_t bound) {
    return tr_rng_below(&rng, bound);
}

static const struct {
    tr_kind kind;
    uint32_t width;
    long double low, high, step; /* a step of 0 is floating point */
} numbers[] = {{TR_KIND_BOOL, 1, 0, 1, 1},
               {TR_KIND_I8, 1, INT8_MIN, INT8_MAX, 1},
               {TR_KIND_U8, 1, 0, UINT8_MAX, 1},
               {TR_KIND_I16, 2, INT16_MIN, INT16_MAX, 1},
               {TR_KIND_U16, 2, 0, UINT16_MAX, 1},
               {TR_KIND_I32, 4, INT32_MIN, INT32_MAX, 1},
               {TR_KIND_U32, 4, 0, UINT32_MAX, 1},
               {TR_KIND_I64, 8, INT64_MIN, INT64_MAX, 1},
               {TR_KIND_U64, 8, 0, UINT64_MAX, 1},
               {TR_KIND_ENUM, 2, INT16_MIN, INT16_MAX, 1},
               {TR_KIND_FIX, 8, INT64_MIN / 0x1p32L, INT64_MAX / 0x1p32L, 0x1p-32L},
               {TR_KIND_F32, 4, -FLT_MAX, FLT_MAX, 0},
               {TR_KIND_F64, 8, -DBL_MAX, DBL_MAX, 0}};

static int number_kind(tr_kind kind) {
    for (int i = 0; i < (int)COUNT_OF(numbers); i++) {
        if (numbers[i].kind == kind) {
            return i;
        }
    }
    return -1;
}

static long double nearest(tr_kind kind, long double x) {
    const int k = number_kind(kind);
    x = fminl(fmaxl(x, numbers[k].low), numbers[k].high);
    if (numbers[k].step == 0) {
        return kind == TR_KIND_F32 ? (float)(double)x : (double)x;
    }
    return truncl(x / numbers[k].step) * numbers[k].step;
}

/* It tries the ends of the range, and the values next to them and to zero. */
static bool holds_all_of(tr_kind to, tr_kind from) {
    const int k = number_kind(from);
    const long double step = numbers[k].step ? numbers[k].step : nearest(from, 1e-30L / 3);
    const long double samples[] = {numbers[k].low, numbers[k].high, nearest(from, numbers[k].high - step), step};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        if (nearest(to, samples[i]) != samples[i]) {
            return false;
        }
    }
    return true;
}

static uint32_t elements_of(const field *f) {
    return f->structs + f->count + (f->structs + f->count == 0);
}

static field random_field(void) {
    field f = {.identity = ++identities, .fallback = (int)below(2), .kind = TR_KIND_ID, .width = 8};
    const uint32_t pick = below(COUNT_OF(numbers) + 6);
    (void)snprintf(f.name, NAME, "f%d", f.identity);
    if (pick < COUNT_OF(numbers)) {
        f.kind = numbers[pick].kind;
        f.width = numbers[pick].width;
    } else if (pick % 2) {
        f.kind = TR_KIND_TEXT;
        f.width = 2 + below(6);
    }
    *(below(2) ? &f.count : &f.structs) = below(2) ? 1 + below(3) : 0;
    return f;
}

static void add_type(schema *s) {
    type *t = &s->types[s->type_count++];
    *t = (type){.identity = ++identities, .timer = below(5) == 0, .has_defaults = below(2)};
    (void)snprintf(t->name, NAME, "T%d", t->identity);
    for (uint32_t i = below(t->timer ? 3 : 5); i > 0; i--) {
        t->fields[t->field_count++] = random_field();
    }
    for (bool taken = true; taken;) {
        t->number = (uint16_t)(1 + below(2 * TYPES));
        taken = false;
        for (const type *other = s->types; other < t; other++) {
            taken |= other->number == t->number;
        }
    }
}

static const type *type_of(const schema *s, int identity) {
    for (int i = 0; i < s->type_count; i++) {
        if (s->types[i].identity == identity) {
            return &s->types[i];
        }
    }
    return NULL;
}

static const field *field_of(const type *t, int identity) {
    for (int i = 0; i < t->field_count; i++) {
        if (t->fields[i].identity == identity) {
            return &t->fields[i];
        }
    }
    return NULL;
}

/* Each field starts at a multiple of its alignment. */
static uint32_t offset_of(const type *t, int index) {
    uint32_t at = 0;
    for (int i = 0; i <= index && i < t->field_count; i++) {
        const uint32_t align = t->fields[i].kind == TR_KIND_TEXT ? 1 : t->fields[i].width;
        at = (at + align - 1) / align * align;
        at += i < index ? t->fields[i].width * elements_of(&t->fields[i]) : 0;
    }
    return at;
}

static void store(const field *f, uint8_t *to, const cell *c) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } as = {0};
    if (f->kind == TR_KIND_TEXT) {
        memcpy(to, c->text, f->width);
        return;
    }
    if (f->kind == TR_KIND_ID) {
        as.bits = c->node < 0 ? 0 : nodes[c->node].id.bits;
    } else if (f->kind == TR_KIND_F32) {
        as.narrow = (float)c->number;
    } else if (f->kind == TR_KIND_F64) {
        as.wide = (double)c->number;
    } else {
        const long double units = c->number / numbers[number_kind(f->kind)].step;
        as.bits = units < 0 ? (uint64_t)(int64_t)units : (uint64_t)units;
    }
    memcpy(to, &as, f->width);
}

static cell default_cell(const type *t, const field *f) {
    cell c = {t->has_defaults ? f->fallback : 0, -1, ""};
    c.text[0] = c.number ? 'd' : '\0';
    return c;
}

static void ring(tr_world *world, tr_id owner, tr_id timer, const void *payload, void *user) {
    (void)world, (void)owner, (void)timer, (void)payload, (void)user;
}

static void define_type(tr_world *world, const type *t) {
    tr_field members[FIELDS];
    _Alignas(8) uint8_t defaults[VALUE] = {0};
    tr_type_desc desc = {t->name, (offset_of(t, FIELDS) + 7) / 8 * 8, 8, .handle = {t->number},
                         .category = t->timer ? TR_TIMER : TR_SIMULATED};
    for (int i = 0; i < t->field_count; i++) {
        const field *f = &t->fields[i];
        const cell c = default_cell(t, f);
        members[i] = (tr_field){"v", f->kind, 0, f->width};
        desc.fields[i] =
            f->structs ? (tr_field){f->name, TR_KIND_STRUCT, offset_of(t, i), f->width, f->structs, &members[i], 1}
                       : (tr_field){f->name, f->kind, offset_of(t, i), f->width, f->count};
        for (size_t e = 0; e < elements_of(f); e++) {
            store(f, defaults + offset_of(t, i) + e * f->width, &c);
        }
    }
    tr_register(world, &desc);
    if (t->timer) {
        tr_add_system(world, &(tr_system_desc){t->name, .type = desc.handle, .on_timer = ring});
    }
    if (t->has_defaults && t->field_count > 0) {
        tr_add_migration(world, &(tr_migration_desc){t->name, .defaults = defaults});
    }
}

static void define(tr_world *world, void *context) {
    const schema *s = context;
    for (int i = 0; i < s->type_count; i++) {
        define_type(world, &s->types[i]);
    }
    for (const rule *r = s->rules; r < s->rules + s->rules_given; r++) {
        tr_add_migration(world, &(tr_migration_desc){r->type, r->field[0] ? r->field : NULL,
                                                     r->renamed_to[0] ? r->renamed_to : NULL, r->removed,
                                                     r->removed && !r->field[0], r->narrowed, r->before_version});
    }
}

static tr_world *start(const schema *s) {
    const tr_game game = {"random", s->version, .define = define, .context = (void *)s};
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){&game, .seats = 3, .location = 9}, 0, NULL, &error);
    require(world, "%s", error.message);
    return world;
}

static cell random_cell(const field *f) {
    cell c = {.node = (int)below((uint32_t)node_count + 1) - 1};
    for (uint32_t i = f->kind == TR_KIND_TEXT ? below(f->width + 1) : 0; i > 0; i--) {
        c.text[i - 1] = (char)('a' + below(26));
    }
    if (number_kind(f->kind) >= 0) {
        const long double x = ldexpl((long double)(int64_t)tr_rng_next(&rng), 8 - (int)below(76));
        /* A small enum with its top bit set needs a line of its own, which migration_test.c covers. */
        c.number = nearest(f->kind, f->kind == TR_KIND_ENUM ? fabsl(x) : x);
        c.number += c.number == 0 ? 0.0L : -0.0L;
    }
    return c;
}

static void add_node(tr_world *world, const schema *s) {
    const type *t = &s->types[below((uint32_t)s->type_count)];
    node *n = &nodes[node_count];
    _Alignas(8) uint8_t value[VALUE] = {0};
    *n = (node){t->identity, (int)below((uint32_t)node_count + 1) - 1, below(3) == 0, .ticks_left = 50 + below(50)};
    n->key = n->component ? 0 : below(4);
    for (int i = 0; i < t->field_count; i++) {
        n->values[i].identity = t->fields[i].identity;
        for (size_t e = 0; e < elements_of(&t->fields[i]); e++) {
            n->values[i].cells[e] = random_cell(&t->fields[i]);
            store(&t->fields[i], value + offset_of(t, i) + e * t->fields[i].width, &n->values[i].cells[e]);
        }
    }
    if (n->parent >= 0 && type_of(s, nodes[n->parent].type)->timer) {
        return;
    }
    const tr_id parent = n->parent < 0 ? tr_scene(world) : nodes[n->parent].id;
    const tr_role role = n->component ? TR_COMPONENT : TR_CHILD;
    n->id =
        t->timer
            ? tr_timer_start(world, &(tr_timer_desc){{t->number}, parent, n->ticks_left, 0, value, role, n->key})
            : tr_create(world, &(tr_node_desc){{t->number}, (tr_seat)below(4), role, parent, n->key, .value = value});
    n->owner = tr_owner_of(world, n->id);
    node_count += n->id.bits != 0;
}

static rule *add_rule(schema *s, const type *t, const field *f) {
    rule *r = &s->rules[s->rule_count++];
    *r = (rule){.before_version = s->version};
    memcpy(r->type, t->name, NAME);
    memcpy(r->field, f ? f->name : (char[NAME]){0}, NAME);
    return r;
}

static bool is_free(const type *t, const char *name) {
    for (int i = 0; i < t->field_count; i++) {
        if (strcmp(t->fields[i].name, name) == 0) {
            return false;
        }
    }
    return true;
}

/* Often a name that an earlier version used for something else. */
static void rename_field(schema *s, type *t, field *f) {
    rule *r = add_rule(s, t, f);
    do {
        (void)snprintf(r->renamed_to, NAME, "n%u", below(FIELDS + 2));
    } while (!is_free(t, r->renamed_to));
    memcpy(f->name, r->renamed_to, NAME);
    if (f->structs && below(2)) {
        (void)snprintf(r->field + strlen(r->field), NAME, "[].v");
        (void)snprintf(r->renamed_to + strlen(r->renamed_to), NAME, "[].v");
    }
}

static void resize_field(schema *s, type *t, field *f) {
    const field was = *f;
    const uint32_t pick = below(COUNT_OF(numbers));
    if (below(2) && f->structs + f->count) {
        *(f->structs ? &f->structs : &f->count) = 1 + below(t->timer ? 3 : ELEMENTS);
    } else if (f->kind == TR_KIND_TEXT) {
        f->width = 2 + below(7);
    } else if (f->kind != TR_KIND_ID) {
        f->kind = numbers[pick].kind;
        f->width = numbers[pick].width;
    }
    const bool widened = number_kind(f->kind) >= 0 ? holds_all_of(f->kind, was.kind) : f->width >= was.width;
    if (!widened || elements_of(f) < elements_of(&was)) {
        add_rule(s, t, f)->narrowed = true;
    }
}

static void change_field(schema *s, type *t) {
    field *f = &t->fields[below((uint32_t)t->field_count)];
    field *last = &t->fields[t->field_count - 1];
    const field held = *f;
    switch (below(5)) {
    case 0:
        rename_field(s, t, f);
        break;
    case 1:
        add_rule(s, t, f)->removed = true;
        *f = *last;
        t->field_count--;
        break;
    case 2:
        *f = *last;
        *last = held;
        break;
    default:
        resize_field(s, t, f);
    }
}

static void change_type(schema *s, type *t) {
    type *other = &s->types[below((uint32_t)s->type_count)];
    const uint16_t number = t->number;
    const uint32_t choice = below(8);
    if (choice < 2) {
        rule *r = add_rule(s, t, NULL);
        (void)snprintf(t->name, NAME, "T%d", ++identities);
        memcpy(r->renamed_to, t->name, NAME);
    } else if (choice == 2 && s->type_count > 1) {
        add_rule(s, t, NULL)->removed = true;
        *t = s->types[--s->type_count];
    } else if (choice < 5) {
        t->number = other->number;
        other->number = number;
    } else if (s->type_count < TYPES) {
        add_type(s);
    }
}

static void patch(schema *s) {
    s->version++;
    for (uint32_t changes = 1 + below(8); changes > 0; changes--) {
        type *t = &s->types[below((uint32_t)s->type_count)];
        const uint32_t choice = below(8);
        if (choice < 2) {
            change_type(s, t);
        } else if (choice == 2 && t->field_count < (t->timer ? 4 : FIELDS)) {
            t->fields[t->field_count++] = random_field();
        } else if (t->field_count > 0) {
            change_field(s, t);
        }
    }
    s->rules_given = s->rule_count;
}

static bool survives(const schema *s, int index) {
    while (index >= 0 && type_of(s, nodes[index].type)) {
        index = nodes[index].parent;
    }
    return index < 0;
}

static void renumber_model(const schema *s) {
    for (int i = 0; i < node_count; i++) {
        const type *t = type_of(s, nodes[i].type);
        nodes[i].id.bits = t ? (nodes[i].id.bits & ~(UINT64_C(1023) << 42)) | (uint64_t)t->number << 42 : 0;
    }
}

static cell expected_cell(const node *n, const type *first, const type *t, const field *f, uint32_t element) {
    const field *was = field_of(first, f->identity);
    if (!was || element >= elements_of(was)) {
        return default_cell(t, f);
    }
    cell c = n->values[was - first->fields].cells[element];
    if (number_kind(f->kind) >= 0) {
        c.number = nearest(f->kind, c.number);
    } else if (f->kind == TR_KIND_TEXT && f->width < was->width) {
        memset(c.text + f->width - 1, 0, sizeof c.text - f->width);
    }
    return c;
}

static void require_node(tr_world *world, const schema *first, const schema *s, const node *n) {
    const type *t = type_of(s, n->type);
    const uint8_t *value = tr_read(world, n->id, (tr_type){t->number});
    require(value, "%s", tr_world_error(world)->message);
    require(tr_same(tr_parent_of(world, n->id), n->parent < 0 ? tr_scene(world) : nodes[n->parent].id) &&
                tr_role_of(world, n->id) == (n->component ? TR_COMPONENT : TR_CHILD) &&
                tr_key_of(world, n->id) == n->key && tr_owner_of(world, n->id) == n->owner &&
                (!t->timer || tr_timer_left(world, n->id) == n->ticks_left),
            "a %s has another place, key, owner or time", t->name);
    for (int i = 0; i < t->field_count; i++) {
        const field *f = &t->fields[i];
        for (uint32_t e = 0; e < elements_of(f); e++) {
            const cell c = expected_cell(n, type_of(first, n->type), t, f, e);
            uint8_t expected[sizeof c.text];
            store(f, expected, &c);
            require(memcmp(value + offset_of(t, i) + (size_t)e * f->width, expected, f->width) == 0,
                    "%s.%s[%u] of kind %d is not %Lg, '%s' or node %d", t->name, f->name, e, f->kind, c.number, c.text,
                    c.node);
        }
    }
}

/* Nodes were only ever appended, so both rows and siblings are in the order of the model. */
static void require_order(tr_world *world, const schema *s, int parent) {
    tr_id children[NODES];
    const size_t count = tr_children(world, parent < 0 ? tr_scene(world) : nodes[parent].id, children, NODES);
    size_t seen = 0;
    for (int i = 0; i < node_count; i++) {
        if (survives(s, i) && nodes[i].parent == parent && !nodes[i].component) {
            require(seen < count && tr_same(children[seen++], nodes[i].id), "children are in another order");
        }
    }
    require(seen == count, "there are too many children");
}

static void require_rows(tr_world *world, const schema *s, const type *t) {
    tr_span span = {0};
    uint32_t count = 0;
    if (!t->timer) {
        span = tr_query(world, &(tr_query_desc){.terms = {{{t->number}, TR_READ}}});
        tr_next(&span);
    }
    for (int i = 0; i < node_count; i++) {
        if (nodes[i].type == t->identity && survives(s, i)) {
            require(t->timer || (count < span.count && tr_same(span.ids[count], nodes[i].id)), "rows have moved");
            count++;
        }
    }
    require(tr_count(world, (tr_type){t->number}) == count, "there are too many of %s", t->name);
}

static void require_model(tr_world *world, const schema *first, const schema *s) {
    require_order(world, s, -1);
    for (int i = 0; i < node_count; i++) {
        if (survives(s, i)) {
            require_node(world, first, s, &nodes[i]);
            require_order(world, s, i);
        }
    }
    for (int i = 0; i < s->type_count; i++) {
        require_rows(world, s, &s->types[i]);
    }
}

static bool loses_data(const type *was, const type *is) {
    for (const field *f = was->fields; f < was->fields + was->field_count; f++) {
        const field *g = field_of(is, f->identity);
        if (!g || elements_of(g) < elements_of(f) ||
            (number_kind(f->kind) >= 0 ? !holds_all_of(g->kind, f->kind) : g->width < f->width)) {
            return true;
        }
    }
    return false;
}

/* Only for a patch that renames nothing, since a missing rename can make another field take the name. */
static void require_refusal_without_rules(const schema *first, schema s, const tr_snapshot *saved, int *refusals) {
    bool lossy = false;
    for (int i = 0; i < s.rule_count; i++) {
        if (s.rules[i].renamed_to[0]) {
            return;
        }
    }
    for (int i = 0; i < first->type_count; i++) {
        const type *is = type_of(&s, first->types[i].identity);
        lossy |= is && loses_data(&first->types[i], is);
    }
    for (int i = 0; i < node_count; i++) {
        lossy |= !type_of(&s, nodes[i].type);
    }
    s.rules_given = 0;
    tr_world *world = start(&s);
    const uint64_t before = checksum_now(world);
    const tr_status status = tr_snapshot_load(world, saved, NULL, 0);
    require(status == (lossy ? TR_ERR_MISMATCH : TR_OK), "without rules: %s", tr_world_error(world)->message);
    require(!lossy || (strstr(tr_world_error(world)->message, "tr_add_migration(") && checksum_now(world) == before),
            "%s", tr_world_error(world)->message);
    *refusals += lossy;
    tr_world_destroy(world);
}

/* The migrated file has the checksum of the world that loads the old one, and is then left alone. */
static void require_same_by_file(const schema *s, memfile *old, uint64_t checksum) {
    const tr_game game = {"random", s->version, .define = define, .context = (void *)s};
    memfile migrated = {0};
    tr_error error;
    require(!tr_migrate_file(&(tr_migrate_desc){&game, memfile_io(old), memfile_io(&migrated)}, &error), "%s",
            error.message);
    const tr_file file = memfile_io(&migrated);
    tr_snapshot *opened = tr_snapshot_open(&file, NULL, &error);
    tr_world *world = start(s);
    require(opened && tr_snapshot_checksum(opened) == checksum, "the migrated file has another checksum");
    require_ok(world, tr_snapshot_load(world, opened, NULL, 0));
    require(checksum_now(world) == checksum, "the migrated file was migrated again");
    tr_world_destroy(world);
    tr_snapshot_destroy(opened);
    memfile_free(&migrated);
}

static void try_seed(uint64_t seed, int *refusals) {
    static schema first;
    static schema last;
    rng = tr_rng_seed(seed, 12);
    identities = node_count = 0;
    first = (schema){.version = 1};
    for (uint32_t i = 1 + below(6); i > 0; i--) {
        add_type(&first);
    }
    /* The file may itself be of a patched game, whose rules must then not apply to it. */
    for (uint32_t i = below(2); i > 0; i--) {
        patch(&first);
    }
    tr_world *world = start(&first);
    for (int i = 0; i < NODES; i++) {
        add_node(world, &first);
    }
    memfile old = {0};
    tr_file file = memfile_io(&old);
    tr_snapshot *saved = tr_snapshot_take(world, 0, NULL, 0);
    require(saved && !tr_snapshot_save(saved, &file, NULL), "cannot save");
    tr_world_destroy(world);

    last = first;
    for (uint32_t i = 1 + below(VERSIONS - 1); i > 0; i--) {
        patch(&last);
    }
    require_refusal_without_rules(&first, last, saved, refusals);
    world = start(&last);
    require(!tr_snapshot_load(world, saved, NULL, 0), "seed %llu: %s", (unsigned long long)seed,
            tr_world_error(world)->message);
    renumber_model(&last);
    require_model(world, &first, &last);
    require_same_by_file(&last, &old, checksum_now(world));
    tr_world_destroy(world);
    tr_snapshot_destroy(saved);
    memfile_free(&old);
}

Test(migration_model, random_patches_give_what_the_model_expects) {
    int refusals = 0;
    const uint64_t seeds = seed_count(1500);
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        try_seed(seed, &refusals);
    }
    cr_assert_geq((uint64_t)refusals, seeds / 50, "too few patches needed a line from the game");
}
