#include "config/ssh_includes.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/trust.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define KEYWORD "include"
#define BLANKS " \t\r"
#define SYSTEM_FOLDER "/etc/ssh"
#define LARGEST_FILE MIB

enum {
    MOST_FILES = 256
};

/* Takes the quotes out of the word at `*cursor`, in place, and moves past it. */
static char *next_word(char **cursor)
{
    char *word = *cursor + strspn(*cursor, BLANKS);
    char *in = word;
    char *out = word;
    char quote = 0;

    if (!*word || *word == '#')
        return NULL;
    for (; *in && (quote || !strchr(BLANKS, *in)); in++) {
        if (*in == '\\' && in[1] && strchr(quote ? "\"'\\" : "\"'\\ ", in[1]))
            *out++ = *++in;
        else if (*in == quote)
            quote = 0;
        else if (!quote && (*in == '"' || *in == '\''))
            quote = *in;
        else
            *out++ = *in;
    }
    *cursor = *in ? in + 1 : in;
    *out = 0;
    return word;
}

struct strings ssh_includes_parse(const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    struct strings patterns = {0};

    for (char *rest = copy, *line = NULL; (line = strsep(&rest, "\n"));) {
        line += strspn(line, BLANKS);
        if (strcspn(line, BLANKS "=") != strlen(KEYWORD) ||
            strncasecmp(line, KEYWORD, strlen(KEYWORD)) != 0)
            continue;
        line += strlen(KEYWORD);
        line += strspn(line, BLANKS "=");
        for (const char *word = NULL; (word = next_word(&line));)
            if (*word)
                strings_add(&patterns, text_copy(word));
    }
    return patterns;
}

static void add_matches(const char *pattern, const char *folder, struct strings *files)
{
    AUTO_FREE char *full = strchr("/~", *pattern) ? text_copy(pattern) : path_join(folder, pattern);
    glob_t matches;

    if (glob(full, GLOB_TILDE, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc && files->count < MOST_FILES; i++) {
        AUTO_FREE char *real = realpath(matches.gl_pathv[i], NULL);

        if (real && !strings_contain(files, real))
            strings_add(files, TAKE(real));
    }
    globfree(&matches);
}

/* Relative patterns are taken from `folder`, however deep the file that has them. */
static void follow(const char *folder, const char *name, bool first_is_checked,
                   struct strings *of_root)
{
    AUTO_STRINGS struct strings files = {0};

    strings_add(&files, path_join(folder, name));
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        struct stat status;

        if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
            continue;

        AUTO_FREE char *text = file_read_fd(fd, path, LARGEST_FILE, NULL);
        AUTO_STRINGS struct strings patterns = ssh_includes_parse(text ? text : "");

        if (text && (i > 0 || first_is_checked) && status.st_uid == 0 && !trust_is_open(&status) &&
            !strings_contain(of_root, path))
            strings_add(of_root, text_copy(path));
        STRINGS_EACH (pattern, &patterns)
            add_matches(pattern, folder, &files);
    }
}

struct strings ssh_includes_of_root(const char *home)
{
    AUTO_FREE char *users_folder = home ? path_join(home, ".ssh") : NULL;
    struct strings of_root = {0};

    follow(SYSTEM_FOLDER, "ssh_config", false, &of_root);
    if (users_folder)
        follow(users_folder, "config", true, &of_root);
    return of_root;
}
