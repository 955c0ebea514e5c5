#include "queue/compat/flags.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static size_t name_length(const char *entry)
{
    return strcspn(entry, ",=?");
}

/* A name may be cut short if that leaves only one. */
static const char *find_long(const struct strings *known, const char *name, size_t length)
{
    const char *found = NULL;
    int candidates = 0;

    STRINGS_EACH (entry, known) {
        if (length > name_length(entry) || strncmp(entry, name, length) != 0)
            continue;
        if (length == name_length(entry))
            return entry;
        found = entry;
        candidates++;
    }
    return candidates == 1 ? found : NULL;
}

static const char *find_short(const struct strings *known, char letter)
{
    STRINGS_EACH (entry, known)
        if (entry[name_length(entry)] == ',' && entry[name_length(entry) + 1] == letter)
            return entry;
    return NULL;
}

static char kind_of(const char *entry)
{
    return entry[strlen(entry) - 1];
}

/* `joined` is a value in the same word, or NULL. Returns how many further words it has taken. */
static int add_flag(const char *entry, const char *joined, const char *next, struct strings *flags)
{
    AUTO_FREE char *name = text_copy_part(entry, name_length(entry));
    bool takes_next = kind_of(entry) == '=' && !joined;

    if (takes_next && !next)
        return fail("option '--%s' requires an argument", name);
    if (takes_next)
        joined = next;
    items_add(flags, name, joined ? joined : "");
    return takes_next;
}

static int parse_word(const struct strings *known, char **word, struct strings *flags)
{
    const char *name = text_after(*word, "--");

    if (name) {
        const char *entry = find_long(known, name, strcspn(name, "="));
        const char *equals = strchr(name, '=');

        return entry ? add_flag(entry, equals ? equals + 1 : NULL, word[1], flags)
                     : fail("cannot honour the option '%s'", *word);
    }
    for (const char *letter = *word + 1; *letter; letter++) {
        const char *entry = find_short(known, *letter);

        if (!entry)
            return fail("cannot honour the option '-%c'", *letter);
        if (strchr("=?", kind_of(entry)))
            return add_flag(entry, letter[1] ? letter + 1 : NULL, word[1], flags);
        add_flag(entry, NULL, NULL, flags);
    }
    return 0;
}

int flags_parse(const char *known, char **words, bool first_ends, struct strings *flags,
                struct strings *operands)
{
    AUTO_STRINGS struct strings entries = strings_split(known, " ");

    for (bool options = true; *words; words++) {
        if (options && text_equal(*words, "--")) {
            options = false;
        } else if (options && **words == '-' && (*words)[1]) {
            int taken = parse_word(&entries, words, flags);

            if (taken < 0)
                return -1;
            words += taken;
        } else {
            strings_add(operands, text_copy(*words));
            options &= !first_ends;
        }
    }
    return 0;
}

void flags_print(const char *known)
{
    AUTO_STRINGS struct strings entries = strings_split(known, " ");

    STRINGS_EACH (entry, &entries) {
        int length = (int)name_length(entry);
        const char *value = kind_of(entry) == '?' ? "[=VALUE]" : "";

        if (entry[length] == ',')
            printf("  -%c, ", entry[length + 1]);
        else
            printf("      ");
        printf("--%.*s%s\n", length, entry, kind_of(entry) == '=' ? "=VALUE" : value);
    }
}

bool flags_has(const struct strings *flags, const char *name)
{
    return items_text(flags, name, NULL);
}

struct strings flags_list(const struct strings *flags, const char *name)
{
    struct strings all = {0};

    STRINGS_EACH (flag, flags) {
        AUTO_STRINGS struct strings values =
            strings_split(item_value(flag, name) ? item_value(flag, name) : "", ",");

        STRINGS_EACH (value, &values)
            strings_add(&all, text_copy(value));
    }
    return all;
}

/* Quotes group, a backslash escapes, and # starts a comment. */
static int split_line(const char *at, struct strings *words)
{
    AUTO_FREE char *word = text_copy(at);

    for (at += strspn(at, " \t"); *at && *at != '#'; at += strspn(at, " \t")) {
        size_t length = 0;
        char quote = 0;

        for (; *at && (quote || !strchr(" \t#", *at)); at++) {
            if (*at == '\\' && at[1])
                word[length++] = *++at;
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                word[length++] = *at;
        }
        if (quote)
            return fail("a quote in an #SBATCH line is not closed");
        strings_add(words, text_copy_part(word, length));
    }
    return 0;
}

int flags_of_script(const char *script, struct strings *words)
{
    AUTO_STRINGS struct strings lines = strings_split(script, "\n");

    STRINGS_EACH (line, &lines) {
        const char *rest = text_after(line, "#SBATCH");
        char first = line[strspn(line, " \t")];

        if (first && first != '#')
            break;
        if (rest && split_line(rest, words) < 0)
            return -1;
    }
    strings_add(words, NULL);
    return 0;
}

int slurm_time_parse(const char *text, int64_t *milliseconds)
{
    static const int64_t units[][4] = {
        {MINUTE}, {MINUTE, SECOND}, {HOUR, MINUTE, SECOND}, {DAY, HOUR, MINUTE, SECOND}};
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    size_t days = strcspn(text, "-");
    size_t count = 1;

    *milliseconds = 0;
    if (text_equal(text, "-1") || strcasecmp(text, "unlimited") == 0 ||
        strcasecmp(text, "infinite") == 0)
        return 0;
    for (const char *at = text; *at; at++)
        count += *at == ':';
    if (count > 3 || (text[days] && (days > strcspn(text, ":") || strchr(text + days + 1, '-'))))
        return fail("'%.40s' is not a time, such as 90 or 1:30:00", text);
    for (const int64_t *unit = units[text[days] ? 3 : count - 1]; rest; unit++) {
        int64_t number = 0;

        if (count_parse(strsep(&rest, ":-"), &number) < 0 || number > 1000000)
            return fail("'%.40s' is not a time, such as 90 or 1:30:00", text);
        *milliseconds += number * *unit;
    }
    return 0;
}

int slurm_size_parse(const char *text, int64_t *bytes)
{
    AUTO_FREE char *with_unit = text_format(
        "%s%s", text, *text && isdigit((unsigned char)text[strlen(text) - 1]) ? "M" : "");

    return size_parse(with_unit, bytes);
}

int signal_parse(const char *text, int64_t *number)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"HUP", SIGHUP},   {"INT", SIGINT},   {"QUIT", SIGQUIT}, {"ABRT", SIGABRT},
                   {"KILL", SIGKILL}, {"ALRM", SIGALRM}, {"TERM", SIGTERM}, {"USR1", SIGUSR1},
                   {"USR2", SIGUSR2}, {"URG", SIGURG},   {"CONT", SIGCONT}, {"STOP", SIGSTOP},
                   {"TSTP", SIGTSTP}, {"XCPU", SIGXCPU}};
    const char *name = text + (strncasecmp(text, "SIG", 3) == 0 ? 3 : 0);

    for (size_t i = 0; i < LENGTH(signals); i++) {
        if (strcasecmp(name, signals[i].name) == 0) {
            *number = signals[i].number;
            return 0;
        }
    }
    return count_parse(text, number) < 0 || !*number || *number >= NSIG
               ? fail("there is no signal '%.20s'", text)
               : 0;
}
