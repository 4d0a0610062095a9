/* What every part of the tools needs. */
#ifndef CLI_H
#define CLI_H

#include <treering/treering.h>

#include <inttypes.h>
#include <stdio.h>

#define CLI_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define CLI_SECOND_NS UINT64_C(1000000000)

/* A process's exit status. A function that returns a failure has already printed the reason. */
typedef enum cli_exit { CLI_OK = 0, CLI_CHECK_FAILED = 1, CLI_BAD_USAGE = 2 } cli_exit;

#endif
