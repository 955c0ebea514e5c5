/* What the parts of a copy share. copy.c decides where it goes, copy_tree.c hands its entries to
 * threads, and copy_entry.c makes each.
 *
 * A server answers each request after a delay, but answers many at once. So every entry is a task.
 * A thread takes locks in this order: an inode's, a lane's, a folder's, the walk's. */
#pragma once

#include "base/error.h"
#include "linux/copy.h"
#include "linux/pool.h"

enum {
    /* Temporary names in one folder. A copy that tries again must look for each of them. */
    LANES = 8,
    INODE_LOCKS = 64,
};

struct walk {
    const struct copy *copy;
    int top; /* of the destination tree */
    struct stat top_status;
    bool hidden; /* the tree has its temporary name, so its files need none */
    struct pool pool;
    pthread_mutex_t descent;             /* see `descend` */
    pthread_mutex_t inodes[INODE_LOCKS]; /* names of one file are copied in turn */

    pthread_mutex_t mutex;
    void *linked; /* a tsearch tree of `struct first_name` */
    _Atomic bool failed;
    struct error error; /* the first */
};

/* A folder of the source and its copy. Whoever is the last to use it finishes it. */
struct folder_pair {
    struct walk *walk;
    int from;
    int to;
    char *path; /* from the top */
    struct stat status;
    int depth;
    bool takes_attributes;
    _Atomic int users;
    pthread_mutex_t lanes;
    pthread_cond_t lane_is_free;
    bool lane_is_taken[LANES];
    pthread_mutex_t renaming;
};

/* One thing to copy. */
struct item {
    struct folder_pair *folder;
    char *path; /* from the top */
    const char *name;
    struct stat status;
};

/* copy_tree.c: the contents of the source, into `top`. */
int copy_tree_contents(struct walk *walk);

/* copy_pieces.c: like copy_data, many pieces at once, for a file that suits that. */
bool copy_suits_pieces(int to, const struct stat *source);
int copy_in_pieces(int from, int to, off_t size, int most_threads, struct copy_state *state);

/* copy_entry.c. These set only errno. */
/* A file, a link or a FIFO. */
int copy_entry(const struct item *item);
/* A file or a stream that is open. */
int copy_open_file(const struct item *item, int source);
int copy_attributes(int fd, const struct stat *source);
/* An earlier copy of a read-only folder is read-only too. Returns whether its mode has changed. */
bool copy_reopen_folder(int folder, const struct stat *source);
/* A link that an earlier copy has left may lead anywhere. It gives way to a folder, as a file
 * would to a file. */
void copy_remove_link(const struct copy *copy, unsigned lane, int folder, const char *name);
/* Waits for any that is free, so that a large file holds up no other. */
unsigned copy_take_lane(struct folder_pair *folder);
void copy_leave_lane(struct folder_pair *folder, unsigned lane);
char *copy_lane_name(const char *temporary, unsigned lane);
void copy_forget_links(struct walk *walk);
/* Turns errno into an error about `path`, unless a lenient copy may leave that out. */
int copy_fail_at(const struct walk *walk, const char *path);
