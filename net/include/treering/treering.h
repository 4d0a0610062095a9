/* All of treering. */
#ifndef TREERING_H
#define TREERING_H

#include <treering/checksum.h>
#include <treering/diff.h>
#include <treering/game.h>
#include <treering/history.h>
#include <treering/network.h>
#include <treering/node.h>
#include <treering/peer.h>
#include <treering/query.h>
#include <treering/rollback.h>
#include <treering/snapshot.h>
#include <treering/system.h>
#include <treering/type.h>

#endif
