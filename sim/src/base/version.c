#include <treering/core.h>

uint32_t tr_library_version(void) {
    return TR_VERSION;
}
