/* Clips: what a client has shown, kept to be played again, as for a kill-cam or a bug report.
 *
 *     tr_client_keep_frames(client, 5);
 *     ...
 *     tr_clip *clip = tr_clip_open(&(tr_clip_desc){&game, .client = client}, NULL);
 *     tr_clip_seek(clip, now_ns() - started_ns);      and then present and draw tr_clip_world(clip)
 *
 * A clip has the drawn nodes and the effects of each frame. No system runs when it is played. */
#ifndef TREERING_CLIP_H
#define TREERING_CLIP_H

#include <treering/client.h>
#include <treering/file.h>

TR_BEGIN_C

/* A clip, and the world that shows it. */
typedef struct tr_clip tr_clip;

/* Makes a client keep at least the last `seconds` of the frames that tr_present shows, up to about 60 a second. It
 * keeps the effects of the types that have a listener. 0 stops that, and frees the frames. */
TR_API tr_status tr_client_keep_frames(tr_client *client, uint32_t seconds);

/* Describes a clip to open. Give either a `client` or a `file`. */
typedef struct tr_clip_desc {
    const tr_game *game;     /* with the same types and fields as the client's */
    const tr_client *client; /* copies the frames that it has kept so far */
    tr_file file;            /* reads what tr_clip_save wrote */
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_clip_desc;

/* Opens a clip, whose world then shows its first frame. It needs neither the client nor the file afterwards. Returns
 * NULL on failure: TR_ERR_ABSENT if the client has no frames, and TR_ERR_MISMATCH for another game or other fields. */
TR_API tr_clip *tr_clip_open(const tr_clip_desc *desc, tr_error *error);
/* Frees a clip and its world. NULL is harmless. */
TR_API void tr_clip_close(tr_clip *clip);
/* Returns why the latest call on the clip failed. */
TR_API const tr_error *tr_clip_error(const tr_clip *clip);

/* Returns the world that shows the clip, which owns it. Present and draw it as you do a client's. */
TR_API tr_world *tr_clip_world(const tr_clip *clip);
/* Returns the seat whose client showed the frames. */
TR_API tr_seat tr_clip_seat(const tr_clip *clip);
/* Returns the nanoseconds from the first frame to the last. */
TR_API uint64_t tr_clip_duration(const tr_clip *clip);

/* Brings the world to a time in the clip, or to its end. tr_read_drawn interpolates between two frames, so any speed is
 * smooth. Going forward by up to a second gives the effects on the way; any other move gives none. */
TR_API tr_status tr_clip_seek(tr_clip *clip, uint64_t time_ns);
/* Writes the clip to a file. A path is replaced atomically. */
TR_API tr_status tr_clip_save(tr_clip *clip, const tr_file *file);

TR_END_C
#endif
