/* A signal says all that one side knows of a round of ICE, so any later one makes up for one that was lost. */
#ifndef TR_ICE_SIGNALS_H
#define TR_ICE_SIGNALS_H

#include <treering/ice.h>

#include <nice/agent.h>

enum { TR_ICE_MAX_CANDIDATES = 24, TR_ICE_UFRAG_SIZE = 16, TR_ICE_PASSWORD_SIZE = 32 };

/* These structs are a signal's bytes, before base64. Numbers are big-endian. */
typedef struct tr_ice_candidate {
    uint8_t type; /* a NiceCandidateType */
    uint8_t priority[4];
    uint8_t ip[16]; /* IPv6, in which IPv4 is mapped */
    uint8_t port[2];
} tr_ice_candidate;

typedef struct tr_ice_credentials {
    char ufrag[TR_ICE_UFRAG_SIZE], password[TR_ICE_PASSWORD_SIZE]; /* padded with at least one NUL */
} tr_ice_credentials;

typedef struct tr_ice_signal {
    uint8_t version;
    uint8_t connected; /* 1 if the sender has a path in this round, and so needs no answer */
    uint8_t round[4];
    tr_ice_credentials credentials;
    uint8_t count;
    tr_ice_candidate candidates[TR_ICE_MAX_CANDIDATES]; /* only `count` of them are sent */
} tr_ice_signal;

tr_ice_signal tr_ice_signal_begin(uint32_t round, bool connected);
uint32_t tr_ice_signal_round(const tr_ice_signal *signal);
/* Does nothing if the signal is full. */
void tr_ice_signal_add(tr_ice_signal *signal, const NiceCandidate *candidate);
NiceAddress tr_ice_candidate_address(const tr_ice_candidate *candidate);
/* The caller frees the result with nice_candidate_free. */
NiceCandidate *tr_ice_candidate_unpack(const tr_ice_candidate *candidate);

/* The caller frees the text with g_free. */
char *tr_ice_signal_format(const tr_ice_signal *signal);
/* Returns TR_ERR_INVALID, or TR_ERR_MISMATCH for another version. */
tr_status tr_ice_signal_parse(const char *text, tr_ice_signal *signal);

#endif
