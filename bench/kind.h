/* A unit on treering: a node with four components. */
#ifndef KIND_H
#define KIND_H

#include "unit.h"

#include <treering/treering.h>

/* A unit's type, and its components'. */
typedef struct kind {
    tr_type unit, position, velocity, health, stats;
} kind;

/* The names are in the order of the members. */
kind register_kind(tr_world *world, const char *const names[5]);
kind register_units(tr_world *world);

tr_id add_unit(tr_world *world, const kind *k, const unit *u);
unit read_unit(tr_world *world, const kind *k, tr_id id);

#endif
