#include "queue/compat/export.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/client/warning.h"
#include "queue/compat/flags.h"
#include "queue/compat/login.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The list of --export. A comma between quotes divides nothing, and quotes around a whole item are
 * no part of it. */
static struct strings wishes_of(const struct strings *flags)
{
    struct strings wishes = {0};

    for (const char *at = items_text(flags, "export", "ALL"); *at; at += *at == ',') {
        const char *start = at;

        for (char quote = 0; *at && (quote || *at != ','); at++) {
            if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '"' || *at == '\''))
                quote = *at;
        }

        size_t length = (size_t)(at - start);
        size_t quotes = length > 1 && strchr("\"'", *start) && at[-1] == *start;

        strings_add(&wishes, text_copy_part(start + quotes, length - 2 * quotes));
    }
    return wishes;
}

bool export_names(const struct strings *flags, const char *variable)
{
    AUTO_STRINGS struct strings wishes = wishes_of(flags);

    return strings_contain(&wishes, variable) || items_text(&wishes, variable, NULL);
}

static void add_all(struct strings *to, const struct strings *from)
{
    STRINGS_EACH (variable, from)
        strings_add(to, text_copy(variable));
}

/* Adds those that Slurm's commands and ours need, and those that --export asks for. */
static void add_wanted(const struct strings *flags, const struct strings *ours,
                       struct strings *environment)
{
    AUTO_STRINGS struct strings wishes = wishes_of(flags);

    STRINGS_EACH (variable, ours)
        if (text_after(variable, "SLURM") || text_after(variable, "JOBCELL_"))
            strings_add(environment, text_copy(variable));
    STRINGS_EACH (wish, &wishes) {
        if (strcasecmp(wish, "ALL") == 0)
            add_all(environment, ours);
        else if (strchr(wish, '='))
            strings_add(environment, text_copy(wish));
        else
            items_add(environment, wish, items_text(ours, wish, NULL));
    }
}

static bool exports_only(const struct strings *flags, const char *word)
{
    return strcasecmp(items_text(flags, "export", "ALL"), word) == 0;
}

void export_for_step(const struct strings *flags, struct strings *environment)
{
    static const char *const basics[] = {"HOME", "USER", "LOGNAME", "SHELL", "PATH"};

    if (exports_only(flags, "ALL"))
        return;

    AUTO_STRINGS struct strings ours = *environment;

    *environment = (struct strings){0};
    for (size_t i = 0; i < LENGTH(basics); i++)
        items_add(environment, basics[i], items_text(&ours, basics[i], NULL));
    add_wanted(flags, &ours, environment);
}

/* `name` is a path, or the number of an open descriptor. NULs divide the variables. */
static int read_export_file(const char *name, struct strings *variables)
{
    int64_t number = 0;
    size_t length = 0;
    bool is_number = count_parse(name, &number) == 0 && number > STDERR_FILENO;
    AUTO_CLOSE int fd = is_number ? fcntl((int)number, F_DUPFD_CLOEXEC, 0) : -1;

    if (fd < 0 && (fd = open(name, O_RDONLY | O_CLOEXEC)) < 0)
        return fail_errno("cannot open %s", name);

    AUTO_FREE char *bytes = file_read_fd(fd, name, LARGEST_SPEC, &length);

    if (!bytes)
        return -1;

    AUTO_STRINGS struct strings items = items_unpack(bytes, length + 1);

    if (strlen(bytes) == length && strpbrk(bytes, "\r\n"))
        print_warning("%.80s has lines and no NUL, and so is one variable; write it with env -0",
                      name);
    STRINGS_EACH (item, &items)
        if (strchr(item, '='))
            strings_add(variables, text_copy(item));
    return 0;
}

/* The file stands in for our environment, but for what leads to the queue. */
static int take_export_file(const char *name, struct spec *spec)
{
    struct strings *environment = &spec->request.environment;
    AUTO_STRINGS struct strings ours = *environment;

    *environment = (struct strings){0};
    STRINGS_EACH (variable, &ours)
        if (text_after(variable, "JOBCELL_"))
            strings_add(environment, text_copy(variable));
    if (read_export_file(name, environment) < 0)
        return fail_in("--export-file");
    spec->keeps_tmpdir |= flags_has(environment, "TMPDIR");
    return 0;
}

/* Slurm starts from a login's environment for any list, even one that has ALL in it. We do not run
 * a shell for that common case, in which the submitter's variables would replace nearly all. */
static bool needs_login(const struct strings *flags)
{
    AUTO_STRINGS struct strings wishes = wishes_of(flags);

    if (flags_has(flags, "get-user-env"))
        return true;
    STRINGS_EACH (wish, &wishes)
        if (strcasecmp(wish, "ALL") == 0)
            return false;
    return !exports_only(flags, "NIL");
}

int export_for_batch(const struct strings *flags, struct spec *spec)
{
    struct strings *environment = &spec->request.environment;
    const char *file = items_text(flags, "export-file", NULL);
    AUTO_USER struct user user = {0};

    if (file && take_export_file(file, spec) < 0)
        return -1;
    if (exports_only(flags, "ALL") && !needs_login(flags))
        return 0;
    if ((spec->user ? user_parse(spec->user, &user) : user_of_uid(geteuid(), &user)) < 0)
        return fail_in("--uid");

    AUTO_STRINGS struct strings ours = *environment;

    *environment = needs_login(flags) ? login_environment(&user) : (struct strings){0};
    if (file)
        add_all(environment, &ours);
    add_wanted(flags, &ours, environment);
    if (!exports_only(flags, "NIL"))
        items_add(environment, "SLURM_GET_USER_ENV", "1");
    return 0;
}
