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

/* A value for tr_migration_desc.type that stands for the game's input struct. */
#define TR_INPUT_TYPE "(input)"

/* One value that is being migrated from a file into the game. It is valid during the tr_convert_fn that receives it. */
typedef struct tr_conversion {
    /* The game's current struct, with every field that was matched by name filled in. NULL if the type is removed. */
    void *value;
    tr_id node;   /* null if the type is removed, and for an input or a command */
    tr_id parent; /* null if the parent is removed too */
    uint64_t key;
    tr_role role;
    tr_seat owner;    /* for an input or a command, the seat that gave it */
    uint32_t version; /* the version of the game that wrote the file */
    uint64_t reserved[4];
} tr_conversion;

/* Converts one value, and must give the same result on every machine. For a node of a whole state, the function may
 * also edit the world, as a game's `start` does. Otherwise it must change only `conversion->value`. tr_fail, or any
 * call that fails, fails the migration. `world` is valid only during the call. */
typedef void tr_convert_fn(tr_world *world, const tr_conversion *conversion, void *user);

/* Returns a field of the value being converted, as the file stored it. `path` is as for tr_read_field. A path that the
 * file lacks fails the migration. What earlier functions have made of the field is in `conversion->value`. */
TR_API tr_value tr_old_value(const tr_conversion *conversion, const char *path);

/* Describes one change to a type. Migrations apply in the order they were added, and each uses the names as the earlier
 * ones left them. So each patch of a game appends its own migrations, and leaves the older ones alone. */
typedef struct tr_migration_desc {
    const char *type; /* the type's name, or TR_INPUT_TYPE */
    /* A path such as "hp", "at" or "legs[].at.x", where "[]" is every element. Default: the whole type. */
    const char *field;
    const char *renamed_to; /* the new name of the field or type */
    /* Drops the field, or the type's nodes. If the game still has a field of that name, it is treated as a new
     * field. */
    bool removed;
    bool with_descendants; /* of a removed type: also drops the nodes of other types that hang under its nodes */
    /* Allows a smaller kind, array or text. Numbers are clamped and rounded, and arrays and texts are cut. */
    bool narrowed;
    /* Limits the migration to files that a lower `version` of the game wrote. Default: all files. Required with
     * `convert`. */
    uint32_t before_version;
    tr_convert_fn *convert; /* called for each node, input or command of the type */
    void *user;
    /* The type's struct, holding the values for the fields that a file lacks; default all zero. With `defaults`, `type`
     * must be the type's current name, and the type must be registered already. A later migration's defaults
     * replace these, except where they are zero. */
    const void *defaults;
    uint64_t reserved[8];
} tr_migration_desc;

/* Adds a migration to the world. Call this where the types are registered. It never changes the simulation. */
TR_API tr_status tr_add_migration(tr_world *world, const tr_migration_desc *desc);

/* Describes one difference between a file and the game. The strings are valid during the callback. */
typedef struct tr_migration_note {
    const char *type;
    const char *field; /* empty if the note is about the whole type */
    const char *text;  /* what the migration does; or if `refused`, why it cannot, and the line to add */
    bool refused;
    uint64_t reserved[4];
} tr_migration_note;

/* Receives one note from tr_migrate_file. */
typedef void tr_migration_note_fn(const tr_migration_note *note, void *user);

/* Describes a file to migrate, and where the result goes. */
typedef struct tr_migrate_desc {
    const tr_game *game;
    tr_file from, to;
    bool dry_run;                  /* does everything but write, so `to` is not needed */
    tr_migration_note_fn *on_note; /* optional; gets every refusal, not only the first */
    void *user;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_migrate_desc;

/* Rewrites a snapshot or replay for the current version of the game. A path in `to` is replaced only once the whole
 * migration has succeeded. */
TR_API tr_status tr_migrate_file(const tr_migrate_desc *desc, tr_error *error);

TR_END_C
#endif
