/* A migration says what becomes of each type of one file in one world. It is worked out once, from the file's field
 * tables and the game's rules, and then serves every state, input and command of that file. */
#ifndef TR_MIGRATION_H
#define TR_MIGRATION_H

#include "field_map.h"
#include "sim/src/base/cursor.h"
#include "state.h"

/* In a list by stored type number, the input takes the place of the scene, which has no fields. */
enum { TR_STORED_INPUT = TR_SCENE_TYPE };

typedef enum tr_type_outcome {
    TR_TYPE_KEPT,
    TR_TYPE_REMOVED,
    TR_TYPE_UNMATCHED, /* no rule removes it, but the game has nothing that fits; that is refused unless it is unused */
    TR_TYPE_IGNORED    /* the caller loads only other types */
} tr_type_outcome;

typedef struct tr_type_map {
    tr_type_outcome outcome;
    uint16_t type;              /* its number in the game, or 0 */
    char name[TR_MAX_NAME + 1]; /* as the rules leave it */
    bool removable;             /* a rule removes it, unless it is the type that the game has now */
    uint32_t removed_before;    /* the before_version of the rule that has removed it */
    bool with_descendants;
    bool converted;
    tr_rule_list rules;
    tr_field_map fields; /* if it is kept */
} tr_type_map;

/* One rule's convert function, for one stored type. */
typedef struct tr_convert_step {
    const tr_migration_rule *rule;
    uint32_t stored_type; /* TR_NONE for the scene */
    uint32_t earlier;     /* how many of that type's rules come before */
    tr_layout fields;     /* the stored ones, named as those rules leave them */
} tr_convert_step;

typedef struct tr_migration {
    tr_world *world;
    const tr_snapshot *schema;
    tr_migration_report report;
    tr_type_map *types[TR_TYPE_END];    /* by stored number */
    uint16_t stored_types[TR_TYPE_END]; /* by the game's number; 0 for a type that was added */
    TR_LIST(tr_convert_step) steps;
    tr_values value;  /* a struct for the convert functions */
    bool renumbered;  /* the nodes of some type get other ids */
    bool changes_ids; /* a type is renumbered or dropped */
    bool lossy;       /* a state cannot be turned back into the stored one */
} tr_migration;

/* Whether the snapshot's description differs from the world's in these types, or a rule may apply to it. */
bool tr_migration_is_needed(const tr_snapshot *snapshot, const tr_world *world, const tr_typeset *types);

/* `migration` starts as zero, but for the callback of its report. With `only`, the game's other types and the input are
 * ignored. The world and the schema must outlive it. Release it even if this fails. Here and below, the cause of a
 * failure is in `migration->report.error`. */
tr_status tr_migration_plan(tr_migration *migration, tr_world *world, const tr_snapshot *schema,
                            const tr_typeset *only);
void tr_migration_release(tr_migration *migration);

/* Refuses a stored type that is unmatched, once the file turns out to use it. */
void tr_migration_refuse_unmatched(tr_migration *migration, uint32_t stored_type);
/* Refuses to renumber types, because ids are stored in `where`, and cannot be changed there. */
void tr_migration_refuse_renumbering(tr_migration *migration, const char *where);

/* migrate_value.c */
/* A stored id in the game's numbers. That of a dropped type becomes null. */
tr_id tr_migrate_id(tr_migration *migration, tr_id id);
/* One packed value of a kept type, with its ids, but without the convert functions. */
void tr_migrate_value(tr_migration *migration, uint32_t stored_type, uint8_t *current, const uint8_t *stored);
/* Calls the type's convert functions on a value that tr_migrate_value has made. They cannot edit the world. */
void tr_convert_value(tr_migration *migration, uint32_t stored_type, uint8_t *current, const uint8_t *stored,
                      tr_conversion conversion);
/* Calls one convert function on a struct in `world`, which may be a scratch world. */
void tr_convert_call(tr_migration *migration, tr_world *world, const tr_convert_step *step, const uint8_t *stored,
                     tr_conversion conversion);
/* Every seat's input, packed, with the convert functions. */
void tr_migrate_inputs(tr_migration *migration, uint8_t *current, const uint8_t *stored);
/* A command's or message's payload, with the convert functions. Both have room for TR_MAX_PAYLOAD bytes. False if the
 * type is dropped. */
bool tr_migrate_payload(tr_migration *migration, uint32_t stored_type, tr_seat seat, uint8_t *current,
                        const uint8_t *stored);
/* Appends one tick's commands, in the game's form. TR_ERR_DAMAGED if the stored ones make no sense. */
tr_status tr_migrate_commands(tr_migration *migration, tr_bytes *current, tr_reader stored);

/* migrate_state.c: a state of the file, as the world would have it. NULL on failure. The caller destroys it. */
tr_snapshot *tr_migrate_state(tr_migration *migration, const tr_snapshot *stored, bool whole);

/* migrate_tree.c */
/* The stored nodes that are dropped although their type is kept, since they hang under a removed node. */
typedef struct tr_orphans {
    tr_map removed_above; /* by id: the stored type of the nearest removed ancestor, plus one; or 1 for none */
} tr_orphans;
/* Finds the orphans, and refuses the migration unless a rule drops them with `with_descendants`. Release the map
 * afterwards. */
void tr_find_orphans(tr_migration *migration, const tr_snapshot *stored, tr_orphans *orphans);
bool tr_is_orphan(const tr_orphans *orphans, tr_id stored_id);
/* Refuses to renumber types if the state has their ids where they cannot be told from other numbers. */
void tr_check_renumbering(tr_migration *migration, const tr_snapshot *stored);

#endif
