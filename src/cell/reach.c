#include "cell/reach.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "resource/namespace/passage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_REQUIRED = 64
};

static const struct {
    const char *variable;
    const char *fallback; /* the uid follows */
} credentials[] = {
    {"KRB5CCNAME", "/tmp/krb5cc_"},
    {"X509_USER_PROXY", "/tmp/x509up_u"},
    {"BEARER_TOKEN_FILE"},
    {"XAUTHORITY"},
};

/* Others can list /tmp, so what is made there is the user's alone. */
static int make_if_missing(const void *context)
{
    const char *wanted = context;
    AUTO_FREE char *path = path_tidy(wanted);
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int folder = passage_open_without_links(parent);

    if (folder < 0)
        return fail_in("cannot make %s", path);

    int result = wanted[strlen(wanted) - 1] == '/'
                     ? mkdirat(folder, path_name(path), 0700)
                     : mknodat(folder, path_name(path), S_IFREG | 0600, 0);

    return result < 0 && errno != EEXIST ? fail_errno("cannot make %s", path) : 0;
}

static int add_required(struct cell *cell, const char *typed)
{
    struct namespaces *namespaces = &cell->namespaces;
    AUTO_FREE char *absolute = *typed ? path_absolute(typed) : NULL;

    if (!absolute)
        return *typed ? -1 : fail("the path is empty");

    AUTO_FREE char *path = path_tidy(absolute);

    if (text_has_word(path, "/", ".."))
        return fail("%s has .. in it", typed);
    if (strings_contain(&namespaces->dirs, path))
        return fail("all of %s is private; name a path in it, or leave it out of --dirs", path);
    if (!passage_is_needed(namespaces, path))
        return 0;

    AUTO_FREE char *wanted = text_format("%s%s", path, typed[strlen(typed) - 1] == '/' ? "/" : "");

    strings_add(&namespaces->required, TAKE(path));
    return user_act_as(&cell->user, make_if_missing, wanted);
}

int reach_add_required(struct cell *cell, const struct strings *paths)
{
    if (paths->count > MOST_REQUIRED)
        return fail("--pass-through: there may be %d at most; name their folder", MOST_REQUIRED);
    STRINGS_EACH (path, paths)
        if (add_required(cell, path) < 0)
            return fail_in("--pass-through");
    return 0;
}

/* The tidy path, if a private folder hides it and it is there; or else NULL. */
static char *look_at_hidden(const struct cell *cell, const char *word, struct stat *status)
{
    AUTO_FREE char *path = word && *word == '/' ? path_tidy(word) : NULL;

    if (!path || !passage_is_needed(&cell->namespaces, path) || text_has_word(path, "/", "..") ||
        stat(path, status) < 0)
        return NULL;
    return TAKE(path);
}

static void add_socket(struct cell *cell, const char *word)
{
    struct stat status;
    AUTO_FREE char *path = look_at_hidden(cell, word, &status);

    if (path && (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode)))
        strings_add(&cell->namespaces.sockets, TAKE(path));
}

/* Such as TMUX=/tmp/tmux-0/default,12,0, and MAKEFLAGS with --jobserver-auth=fifo:/tmp/x. */
static void add_sockets_named_in(struct cell *cell, const char *variable)
{
    bool may_name_one = false;

    STRINGS_EACH (dir, &cell->namespaces.dirs)
        may_name_one |= strstr(variable, dir) != NULL;
    if (!may_name_one)
        return;

    AUTO_STRINGS struct strings words = strings_split(variable, "=:,; ");

    STRINGS_EACH (word, &words)
        add_socket(cell, word);
}

static void add_sockets(struct cell *cell)
{
    const char *agent = getenv("SSH_AUTH_SOCK");
    const char *display = getenv("DISPLAY");
    /* Often a link in the home folder, which follows the latest login. */
    AUTO_FREE char *real_agent = agent ? realpath(agent, NULL) : NULL;

    for (char **variable = environ; *variable; variable++)
        add_sockets_named_in(cell, *variable);
    add_socket(cell, real_agent);
    if (display && strchr(display, ':')) {
        AUTO_FREE char *server =
            text_format("/tmp/.X11-unix/X%ld", strtol(strrchr(display, ':') + 1, NULL, 10));

        add_socket(cell, server);
    }
}

static void add_credential(struct cell *cell, const char *word, bool must_be_ours)
{
    struct stat status;
    AUTO_FREE char *path = look_at_hidden(cell, word, &status);

    /* Anybody may have taken a name that nobody chose, also with a link. */
    if (path && must_be_ours && (lstat(path, &status) < 0 || status.st_uid != geteuid()))
        return;
    if (path && S_ISREG(status.st_mode))
        strings_add(&cell->namespaces.credentials, TAKE(path));
}

/* Kerberos writes FILE:PATH, DIR:FOLDER or DIR::PATH. */
static void add_named_credentials(struct cell *cell, const char *value)
{
    const char *path = strchr(value, '/');
    AUTO_STRINGS struct strings names = {0};

    if (!path || !text_after(value, "DIR:/")) {
        add_credential(cell, path, false);
        return;
    }
    if (passage_is_needed(&cell->namespaces, path))
        folder_list(path, false, &names);
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *cache = path_join(path, name);

        add_credential(cell, cache, false);
    }
}

static void add_credentials(struct cell *cell)
{
    for (size_t i = 0; i < LENGTH(credentials); i++) {
        const char *value = getenv(credentials[i].variable);

        if (value) {
            add_named_credentials(cell, value);
        } else if (credentials[i].fallback) {
            AUTO_FREE char *path = text_format("%s%u", credentials[i].fallback, geteuid());

            add_credential(cell, path, true);
        }
    }
}

void reach_add_session(struct cell *cell)
{
    add_sockets(cell);
    add_credentials(cell);
}
