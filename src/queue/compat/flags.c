#include "queue/compat/flags.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"

#include <ctype.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What getopt_long returns, other than letters. */
enum {
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256
};

static size_t name_length(const char *entry)
{
    return strcspn(entry, ",=?");
}

static char kind_of(const char *entry)
{
    return entry[strlen(entry) - 1];
}

/* A list of known options as getopt_long takes it. */
struct grammar {
    struct strings names;
    struct option *options;
    char *letters;
};

static void grammar_free(struct grammar *grammar)
{
    strings_free(&grammar->names);
    free(grammar->options);
    free(grammar->letters);
}

static struct grammar grammar_of(const char *known, bool first_ends)
{
    static const char *const colons[] = {
        [no_argument] = "", [required_argument] = ":", [optional_argument] = "::"};
    struct grammar grammar = {.names = strings_split(known, " ")};

    grammar.options = memory_zeroed((grammar.names.count + 1) * sizeof *grammar.options);
    grammar.letters = memory_zeroed(3 * grammar.names.count + sizeof "+:");

    char *end = stpcpy(grammar.letters, first_ends ? "+:" : "-:");

    for (size_t i = 0; i < grammar.names.count; i++) {
        char *entry = grammar.names.items[i];
        char *after_name = entry + name_length(entry);
        struct option *option = &grammar.options[i];

        *option = (struct option){.name = entry, .val = FIRST_LONG_CODE + (int)i};
        if (strchr("=?", kind_of(entry)))
            option->has_arg = kind_of(entry) == '=' ? required_argument : optional_argument;
        if (*after_name == ',') {
            option->val = (unsigned char)after_name[1];
            *end++ = after_name[1];
            end = stpcpy(end, colons[option->has_arg]);
        }
        *after_name = '\0';
    }
    return grammar;
}

static const char *name_of(const struct grammar *grammar, int code)
{
    for (const struct option *option = grammar->options; option->name; option++)
        if (option->val == code)
            return option->name;
    return NULL;
}

/* Says why getopt_long has returned `code` for a word. */
static int complain(const struct grammar *grammar, int code, const char *word)
{
    if (code == ':')
        return fail("option '--%s' requires an argument", name_of(grammar, optopt));
    if (name_of(grammar, optopt))
        return fail("option '--%s' doesn't allow an argument", name_of(grammar, optopt));
    if (optopt)
        return fail("invalid option '-%c'; --help lists those that are taken", optopt);

    AUTO_FREE char *typed = text_copy_part(word + 2, strcspn(word + 2, "="));
    struct suggestion suggestion = {.typed = typed};

    STRINGS_EACH (name, &grammar->names) {
        if (text_after(name, typed))
            return fail("option '--%.80s' is ambiguous", typed);
        suggestion_offer(&suggestion, name);
    }
    error_set(0, "unrecognized option '%.80s'", word);
    return suggestion_advise(&suggestion, "--");
}

int flags_parse(const char *known, char **words, bool first_ends, struct strings *flags,
                struct strings *operands)
{
    __attribute__((cleanup(grammar_free))) struct grammar grammar = grammar_of(known, first_ends);
    AUTO_STRINGS struct strings argv = {0};
    int code = 0;

    strings_add(&argv, text_copy("")); /* where getopt_long expects the program's name */
    for (; *words; words++)
        strings_add(&argv, text_copy(*words));
    optind = 0;
    while ((code = getopt_long((int)argv.count, argv.items, grammar.letters, grammar.options,
                               NULL)) >= 0) {
        if (code == '?' || code == ':')
            return flags_blame_usage(complain(&grammar, code, argv.items[optind - 1]));
        if (code == OPERAND_CODE)
            strings_add(operands, text_copy(optarg));
        else
            items_add(flags, name_of(&grammar, code), optarg ? optarg : "");
    }
    for (size_t i = (size_t)optind; i < argv.count; i++)
        strings_add(operands, text_copy(argv.items[i]));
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

int flags_blame_usage(int result)
{
    if (result < 0)
        error_current()->code = BAD_USAGE;
    return result;
}

bool flags_has(const struct strings *flags, const char *name)
{
    return items_text(flags, name, NULL);
}

int flags_read(const struct strings *flags, const char *name,
               int (*parse)(const char *text, int64_t *value), int64_t *value)
{
    const char *text = items_text(flags, name, NULL);

    return text && parse(text, value) < 0 ? fail_in("--%s", name) : 0;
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

int slurm_time_parse(const char *text, int64_t *milliseconds)
{
    return flags_blame_usage(minutes_parse(text, milliseconds));
}

int slurm_size_parse(const char *text, int64_t *bytes)
{
    return flags_blame_usage(megabytes_parse(text, bytes));
}

int signal_parse(const char *text, int64_t *number)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"HUP", SIGHUP},   {"INT", SIGINT},   {"QUIT", SIGQUIT}, {"ABRT", SIGABRT},
                   {"KILL", SIGKILL}, {"ALRM", SIGALRM}, {"TERM", SIGTERM}, {"USR1", SIGUSR1},
                   {"USR2", SIGUSR2}, {"URG", SIGURG},   {"CONT", SIGCONT}, {"STOP", SIGSTOP},
                   {"TSTP", SIGTSTP}, {"TTIN", SIGTTIN}, {"TTOU", SIGTTOU}, {"XCPU", SIGXCPU}};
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
