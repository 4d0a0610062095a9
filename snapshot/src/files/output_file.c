#include "output_file.h"

#include "sim/src/base/memory.h"

#include <treering/file.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { MAX_WRITE = 1 << 30, MAX_LOCK_ATTEMPTS = 100 };

static tr_status fail(const char *action, const char *path, tr_error *error) {
    return tr_error_set(error, TR_ERR_IO, "cannot %s '%.150s': %s", action, path, strerror(errno));
}

/* Creates STEM.N.SUFFIX with the lowest free N, and gives its descriptor or -1. The stem is the path's first `stem`
 * bytes. Creation is exclusive, so it follows no link, and two processes never get one name. */
static int create_numbered(const char *path, size_t stem, const char *suffix, const tr_fs_info *like, char *name,
                           size_t capacity) {
    for (uint32_t number = 1;; number++) {
        const int length = snprintf(name, capacity, "%.*s.%" PRIu32 "%s", (int)stem, path, number, suffix);
        errno = ENAMETOOLONG;
        const int descriptor = length > 0 && (size_t)length < capacity ? tr_fs_open(name, O_CREAT | O_EXCL, like) : -1;
        if (descriptor >= 0) {
            return descriptor;
        }
        if (errno != EEXIST) {
            name[0] = '\0';
            return -1;
        }
    }
}

tr_status tr_file_keep(const char *path, char *kept, size_t capacity, tr_error *error) {
    if (capacity == 0) {
        return tr_error_set(error, TR_ERR_INVALID, "there is no room for the new name");
    }
    const char *name = path + tr_fs_folder_length(path);
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : name + strlen(name);
    /* A rename replaces whatever has the new name, so that name is first taken with an empty file. */
    const int placeholder = create_numbered(path, (size_t)(extension - path), extension, NULL, kept, capacity);
    if (placeholder >= 0 && tr_fs_close(placeholder) && tr_fs_rename(path, kept)) {
        return TR_OK;
    }
    const tr_status status = errno == ENOENT ? TR_OK : fail("keep the earlier", path, error);
    if (placeholder >= 0) {
        tr_fs_remove(kept);
    }
    kept[0] = '\0';
    return status;
}

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0) {
        (void)tr_fs_close(*descriptor);
    }
    *descriptor = -1;
}

/* Opens and locks the file at the path, or a new one. Only the holder of a file's lock writes, moves or removes it. */
static tr_status open_locked(tr_output_file *file, const tr_fs_info *like, tr_error *error) {
    file->created = false;
    for (int attempts = 0; attempts < MAX_LOCK_ATTEMPTS; attempts++) {
        file->descriptor = tr_fs_open(file->path, 0, NULL);
        const bool absent = file->descriptor < 0 && errno == ENOENT;
        if (absent) {
            file->descriptor = tr_fs_open(file->target, O_CREAT | O_EXCL, like);
        }
        if (file->descriptor < 0 && errno != EEXIST) {
            return fail("open", file->path, error);
        }
        if (file->descriptor >= 0 && !tr_fs_lock(file->descriptor)) {
            break;
        }
        /* Another process may have created or moved the file since we looked. */
        if (file->descriptor >= 0 && tr_fs_is_at(file->descriptor, file->path)) {
            tr_fs_info about;
            file->occupied = !tr_fs_describe_open(file->descriptor, &about) || about.size > 0;
            file->created = absent && !file->occupied;
            return TR_OK;
        }
        close_descriptor(&file->descriptor);
    }
    close_descriptor(&file->descriptor);
    return tr_error_set(error, TR_ERR_IO, "cannot write '%.150s': another recording is using it", file->path);
}

tr_status tr_output_open(tr_output_file *file, const char *path, tr_output_mode mode, tr_error *error) {
    tr_fs_info about;
    const bool exists = tr_fs_describe(path, &about);
    *file = (tr_output_file){.path = path, .mode = mode, .descriptor = -1, .regular = !exists || about.regular};
    if (!file->regular) {
        file->descriptor = tr_fs_open(path, 0, NULL);
    } else if (!tr_fs_follow_links(path, file->target)) {
        return fail("open", path, error);
    } else if (mode == TR_OUTPUT_RECORD) {
        return open_locked(file, NULL, error);
    } else {
        file->descriptor = create_numbered(file->target, strlen(file->target), ".part", exists ? &about : NULL,
                                           file->temporary, sizeof file->temporary);
    }
    return file->descriptor >= 0 ? TR_OK : fail("open", path, error);
}

/* Moves an earlier file aside, and leaves an empty one locked. It locks again after each move, since another process
 * may record in between. */
static tr_status keep_earlier(tr_output_file *file, tr_error *error) {
    tr_status status = TR_OK;
    /* The user may have moved or removed the file while the recording waited for its first tick. */
    if (!tr_fs_is_at(file->descriptor, file->path)) {
        close_descriptor(&file->descriptor);
        status = open_locked(file, NULL, error);
    }
    for (tr_fs_info about; !status && tr_fs_describe_open(file->descriptor, &about) && about.size > 0;) {
        tr_fs_prepare_to_move(&file->descriptor);
        status = tr_file_keep(file->target, file->kept, sizeof file->kept, error);
        close_descriptor(&file->descriptor);
        status = status ? status : open_locked(file, &about, error);
    }
    return status;
}

static tr_status write_all(const tr_output_file *file, const uint8_t *bytes, size_t size, tr_error *error) {
    for (size_t done = 0; done < size;) {
        const int32_t count =
            tr_fs_write(file->descriptor, bytes + done, (uint32_t)TR_MIN(size - done, (size_t)MAX_WRITE));
        if (count < 0 && errno != EINTR) {
            return fail("write", file->path, error);
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return TR_OK;
}

tr_status tr_output_write(tr_output_file *file, const void *bytes, size_t size, tr_error *error) {
    const bool begins_recording = file->regular && file->mode == TR_OUTPUT_RECORD && !file->written;
    tr_status status = begins_recording ? keep_earlier(file, error) : TR_OK;
    status = status ? status : write_all(file, bytes, size, error);
    file->written |= !status;
    if (status && begins_recording && file->kept[0] && file->descriptor >= 0) {
        tr_fs_prepare_to_move(&file->descriptor);
        if (tr_fs_rename(file->kept, file->target)) {
            file->kept[0] = '\0';
            file->created = false;
        }
    }
    return status;
}

tr_status tr_output_close(tr_output_file *file, tr_status status, tr_error *error) {
    const bool syncs = file->regular && file->written;
    if (file->created && !file->written && tr_fs_is_at(file->descriptor, file->path)) {
        tr_fs_prepare_to_move(&file->descriptor);
        tr_fs_remove(file->target);
    }
    if (!status && syncs && !tr_fs_sync(file->descriptor)) {
        status = fail("write", file->path, error);
    }
    if (file->descriptor >= 0 && !tr_fs_close(file->descriptor) && !status) {
        status = fail("write", file->path, error);
    }
    if (!status && file->temporary[0] && !tr_fs_rename(file->temporary, file->target)) {
        status = fail("replace", file->path, error);
    }
    if (status && file->temporary[0]) {
        tr_fs_remove(file->temporary);
    }
    return !status && syncs && !tr_fs_sync_folder_of(file->target) ? fail("sync the folder of", file->path, error)
                                                                   : status;
}
