#include "store.h"

const store *entt_store(void) {
    return NULL;
}
