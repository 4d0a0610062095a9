/* Includes every public header of treering. */
#ifndef TREERING_H
#define TREERING_H

#include <treering/blend.h>
#include <treering/check.h>
#include <treering/checksum.h>
#include <treering/client.h>
#include <treering/clip.h>
#include <treering/collision.h>
#include <treering/command.h>
#include <treering/diff.h>
#include <treering/effect.h>
#include <treering/enquiry.h>
#include <treering/entity.h>
#include <treering/event.h>
#include <treering/file.h>
#include <treering/foreign.h>
#include <treering/game.h>
#include <treering/history.h>
#include <treering/jobs.h>
#include <treering/message.h>
#include <treering/migrate.h>
#include <treering/mover.h>
#include <treering/network.h>
#include <treering/node.h>
#include <treering/peer.h>
#include <treering/present.h>
#include <treering/profile.h>
#include <treering/query.h>
#include <treering/recall.h>
#include <treering/record.h>
#include <treering/reflect.h>
#include <treering/replay.h>
#include <treering/replicate.h>
#include <treering/rollback.h>
#include <treering/secure.h>
#include <treering/sensor.h>
#include <treering/server.h>
#include <treering/snapshot.h>
#include <treering/space.h>
#include <treering/system.h>
#include <treering/timer.h>
#include <treering/type.h>
#include <treering/udp.h>
#include <treering/walk.h>

#endif
