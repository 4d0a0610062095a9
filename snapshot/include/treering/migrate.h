/* Migration: opening the snapshots and replays of another version of a game.
 *
 * tr_snapshot_load and tr_replay_open match types and fields by name. What was added, reordered or widened needs no
 * code. For anything else, the game adds a line to its `define`:
 *
 *     tr_add_migration(world, &(tr_migration_desc){"Hero", "hp", .renamed_to = "health", .before_version = 2});
 *
 * Until it does, a change that would lose data gives TR_ERR_MISMATCH, and the message has the line to add. */
#ifndef TREERING_MIGRATE_H
#define TREERING_MIGRATE_H

#include <treering/file.h>
#include <treering/game.h>
#include <treering/node.h>
#include <treering/reflect.h>

TR_BEGIN_C

/* As tr_migration_desc.type: the game's input struct. */
#define TR_INPUT_TYPE "(input)"

/* One value of the file, on its way into the game. It is valid during the call that is given it. */
typedef struct tr_conversion {
    /* The game's struct, with all that was matched by name already in it. NULL if the type is removed. */
    void *value;
    tr_id node;   /* null if the type is removed, and for an input or a command */
    tr_id parent; /* null if that is removed too */
    uint64_t key;
    tr_role role;
    tr_seat owner;    /* for an input or a command, its seat */
    uint32_t version; /* of the game that wrote the file */
    uint64_t reserved[4];
} tr_conversion;

/* Converts one value. For a node of a whole state, it may also edit the world, as a game's `start` does; otherwise it
 * must change only `conversion->value`. It must give the same result on every machine. tr_fail, or any call that
 * fails, fails the migration. `world` is valid only during the call. */
typedef void tr_convert_fn(tr_world *world, const tr_conversion *conversion, void *user);

/* Reads a field as the file has it, by a path as for tr_read_field. A path that the file lacks fails the migration. */
TR_API tr_value tr_old_value(const tr_conversion *conversion, const char *path);

/* One change to a type. Migrations apply in the order they were added, and each uses the names that the earlier ones
 * leave. So each patch appends its own, and leaves the older ones alone. */
typedef struct tr_migration_desc {
    const char *type;
    /* A path such as "hp", "at" or "legs[].at.x", where "[]" is every element. Default: the whole type. */
    const char *field;
    const char *renamed_to;
    /* Drops the field, or the type's nodes. If the game has a field of that name, it starts as an added one does. */
    bool removed;
    bool with_descendants; /* of a removed type: also drops the nodes of other types that hang under its nodes */
    /* Allows a smaller kind, array or text. Numbers are clamped and rounded, and arrays and texts are cut. */
    bool narrowed;
    /* Applies only to files that a lower `version` of the game wrote. Default: to all. `convert` needs it. */
    uint32_t before_version;
    tr_convert_fn *convert; /* called for each node, input or command of the type */
    void *user;
    /* The type's struct, with the values for the fields that a file lacks; default all zero. Here `type` is the name
     * that the type has now, and it must be registered already. */
    const void *defaults;
    uint64_t reserved[8];
} tr_migration_desc;

/* Adds a migration to the world. Call it where the types are registered. It never changes the simulation. */
TR_API tr_status tr_add_migration(tr_world *world, const tr_migration_desc *desc);

/* One difference between a file and the game. The strings are valid during the callback. */
typedef struct tr_migration_note {
    const char *type;
    const char *field; /* empty if it is about the whole type */
    const char *text;  /* what happens to it; or if `refused`, why that cannot be, with the line to add */
    bool refused;
    uint64_t reserved[4];
} tr_migration_note;

typedef void tr_migration_note_fn(const tr_migration_note *note, void *user);

typedef struct tr_migrate_desc {
    const tr_game *game;
    tr_file from, to;
    bool dry_run;                  /* does all but write, so `to` is not needed */
    tr_migration_note_fn *on_note; /* optional; it hears of every refusal, and not only the first */
    void *user;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_migrate_desc;

/* Writes a snapshot or replay again, for the game as it is now. A path in `to` is replaced only once all has worked.
 * `error` may be NULL. */
TR_API tr_status tr_migrate_file(const tr_migrate_desc *desc, tr_error *error);

TR_END_C
#endif
