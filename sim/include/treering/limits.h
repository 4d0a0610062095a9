/* The limits of the engine. Going past one gives TR_ERR_LIMIT unless its comment says otherwise. */
#ifndef TREERING_LIMITS_H
#define TREERING_LIMITS_H

enum {
    TR_MAX_TYPES = 1022,
    TR_MAX_NODES = 16777215, /* of one type; the depth of the tree has no limit of its own */
    TR_MAX_VALUE_SIZE = 65536,
    TR_MAX_VALUE_ALIGN = 64,
    TR_MAX_PAYLOAD = 256, /* bytes in an event, timer, message, command or effect */
    TR_MAX_PAYLOAD_ALIGN = 8,
    TR_MAX_FOREIGN_SIZE = 1 << 30,
    TR_MAX_FIELDS = 64,       /* in a descriptor, and one fewer for a payload; a nested struct may have any number */
    TR_MAX_FIELD_NESTING = 8, /* structs within structs */
    TR_MAX_FIELD_RULES = 32,
    TR_MAX_NAME = 63, /* bytes in the name of a type, field, system or endpoint */
    TR_MAX_SYSTEMS = 4096,
    TR_MAX_TYPE_LIST = 128,   /* types in one list of a descriptor */
    TR_MAX_TERMS = 8,         /* types in a query or a batched lookup */
    TR_MAX_HOOK_DEPTH = 64,   /* hooks and events within each other; past it, TR_ERR_RECURSION */
    TR_MAX_SPACES = 16,       /* spatial indexes in a world */
    TR_MAX_SYSTEM_SPACES = 4, /* spatial indexes that one system queries */
    TR_MAX_THREADS = 256,
    TR_MAX_LOCATION = 4095,
    TR_MAX_SEATS = 256,
    TR_MAX_INPUT_SIZE = 256,
    TR_MAX_HISTORY = 4096, /* ticks */
    TR_MAX_RECALL = 256,   /* ticks that a past (recall.h) keeps */
    TR_MAX_TICK_RATE = 1000,
    TR_MAX_SETUP_SIZE = 1 << 20,
    TR_MAX_STORED_STATE = 0x7FFFFFFF, /* bytes of one state in a file, before compression */
    TR_MAX_TICK_COMMANDS = 1 << 20,   /* bytes of commands in one tick */
    TR_MAX_PEERS = 16,                /* and the seats of one machine */
    TR_MAX_RELAY_SEATS = 128,
    TR_MAX_RELAY_SPECTATORS = 128,
    TR_MAX_SPECTATORS = 32,             /* of one peer; the next gets TR_MATCH_REFUSED */
    TR_MAX_WINDOW = TR_MAX_HISTORY / 2, /* ticks that a match predicts */
    TR_MAX_TRANSFER = 1 << 28,          /* bytes of the compressed state for a joiner; past it, TR_MATCH_REFUSED */
    TR_MAX_QUEUED_COMMANDS = 1 << 16,   /* bytes of commands that one seat has waiting */
    TR_MAX_CLIENT_COMMANDS = 4,         /* of one client in one tick; the rest wait their turn */
    TR_MAX_MATCH_MESSAGE = 1024,        /* bytes in a message outside the simulation (match.h) */
    TR_MAX_VIEW = 1 << 20,              /* nodes that one client sees */
    TR_MAX_SENT_VALUE = 8192,           /* bytes in a value that a server sends or a past keeps */
    TR_MAX_PACKET = 1200,               /* bytes in an unreliable message; past it, TR_ERR_TRANSPORT */
    TR_MAX_RELIABLE = 16384,            /* bytes in a reliable message; past it, TR_ERR_TRANSPORT */
    TR_MAX_OVERHEAD = 32,               /* bytes that a transport carries beyond both sizes, for the secure layer */
    TR_MAX_BACKLOG = 1 << 20,           /* bytes of reliable messages that one connection has yet to deliver */
    TR_MAX_ADDRESS = 255                /* bytes in a transport's address */
};

#endif
