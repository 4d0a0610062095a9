#include "search.h"
#include "frame.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A shorter word would be in many ids by chance. */
enum { SHORTEST_BARE_ID = 6 };

static bool contains(const char *name, const char *word) {
    const size_t length = strlen(word);
    while (*name && strncasecmp(name, word, length) != 0) {
        name++;
    }
    return *name != '\0';
}

static bool read_number(const char *word, const char *digits, int base, uint64_t *number) {
    errno = 0;
    *number = strtoull(word, NULL, base);
    return word[0] && !word[strspn(word, digits)] && !errno;
}

static void read_id(search_term *term, const char *word, size_t shortest) {
    if (read_number(word, "0123456789abcdefABCDEF", 16, &term->id_digits) && strlen(word) >= shortest &&
        strlen(word) <= 16) {
        term->id_length = (uint32_t)strlen(word);
    }
}

/* With `prefer_exact`, a word that is a whole name does not also stand for the names that contain it. */
static void read_type(search_term *term, const cli_schema *schema, const char *word, bool prefer_exact) {
    bool exact = false;
    for (uint32_t type = 1; prefer_exact && type <= TR_MAX_TYPES; type++) {
        term->types[type] = word[0] && strcasecmp(schema->types[type].name, word) == 0;
        exact |= term->types[type];
    }
    for (uint32_t type = 1; !exact && type <= TR_MAX_TYPES; type++) {
        term->types[type] = contains(schema->types[type].name, word);
    }
}

static const char *after(const char *word, const char *prefix) {
    return strncasecmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static void read_term(search_term *term, const cli_schema *schema, const char *word) {
    static const char decimal[] = "0123456789";
    const char *id = after(word, "id:") ? after(word, "id:") : after(word, "#");
    const char *owner = after(word, "owner:") ? after(word, "owner:") : after(word, "seat:");
    if (after(word, "type:")) {
        read_type(term, schema, after(word, "type:"), true);
    } else if (after(word, "key:")) {
        term->by_key = read_number(after(word, "key:"), decimal, 10, &term->number);
    } else if (owner) {
        term->by_owner = read_number(owner, decimal, 10, &term->number);
    } else if (id) {
        read_id(term, id + (id[0] == '#'), 1);
    } else if (strcasecmp(word, "is:changed") == 0) {
        term->marks = MARK_CHANGED | MARK_BORN;
    } else if (strcasecmp(word, "is:different") == 0) {
        term->marks = MARK_DIFFERS;
    } else {
        read_type(term, schema, word, false);
        term->by_key = read_number(word, decimal, 10, &term->number) && term->number;
        read_id(term, word, SHORTEST_BARE_ID);
    }
}

void view_search_read(view_search *search, const cli_schema *schema, const char *text) {
    /* Brackets part words too, so that a name such as Player[2] can be pasted. */
    static const char separators[] = " \t[]";
    char words[512];
    char *rest = NULL;
    *search = (view_search){0};
    (void)snprintf(words, sizeof words, "%s", text);
    for (const char *word = strtok_r(words, separators, &rest); word && search->count < MOST_SEARCH_TERMS;
         word = strtok_r(NULL, separators, &rest)) {
        read_term(&search->terms[search->count++], schema, word);
    }
}

static bool id_holds(const search_term *term, tr_id id) {
    const uint64_t mask = UINT64_MAX >> (64 - 4 * term->id_length);
    for (uint32_t shift = 0; shift + term->id_length <= 16; shift++) {
        if ((id.bits >> 4 * shift & mask) == term->id_digits) {
            return true;
        }
    }
    return false;
}

bool view_search_matches(const view_search *search, const cli_branch *branch) {
    const cli_node *node = cli_branch_node(branch);
    for (const search_term *t = search->terms; t < search->terms + search->count; t++) {
        if (!t->types[node->type.number] && !(t->by_key && node->key == t->number) &&
            !(t->by_owner && node->owner == t->number) && !(branch->marks & t->marks) &&
            !(t->id_length && id_holds(t, node->id))) {
            return false;
        }
    }
    return true;
}
