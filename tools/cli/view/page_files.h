/* The files of page/, which embed.cmake compiles into the command. */
#ifndef VIEW_PAGE_FILES_H
#define VIEW_PAGE_FILES_H

#include <stddef.h>

typedef struct page_file {
    const char *name, *media_type;
    const unsigned char *bytes;
    size_t size;
} page_file;

/* Ends at an entry without a name. */
extern const page_file page_files[];

#endif
