/* Keys as text, which needs no libsodium. */
#include "sim/src/base/error.h"

#include <treering/secure.h>

#include <string.h>

enum { DIGITS = 2 * sizeof(tr_key) };

/* The digit must be valid. Letters of either case have bit 6 set, and count from 1. */
static uint32_t value_of(char digit) {
    const uint32_t code = (uint8_t)digit;
    return (code & 15) + 9 * (code >> 6);
}

tr_status tr_key_parse(const char *hex, tr_key *key, tr_error *error) {
    if (!hex || strspn(hex, "0123456789abcdefABCDEF") != DIGITS || hex[DIGITS] != '\0') {
        return tr_error_set(error, TR_ERR_INVALID, "a key is exactly %d hexadecimal digits", DIGITS);
    }
    for (size_t i = 0; i < sizeof key->bytes; i++) {
        key->bytes[i] = (uint8_t)(value_of(hex[2 * i]) << 4 | value_of(hex[2 * i + 1]));
    }
    return TR_OK;
}

void tr_key_format(const tr_key *key, char hex[65]) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < sizeof key->bytes; i++) {
        hex[2 * i] = digits[key->bytes[i] >> 4];
        hex[2 * i + 1] = digits[key->bytes[i] & 15];
    }
    hex[DIGITS] = '\0';
}
