/* Strings and lists of strings. What is returned as `char *` is the caller's to free. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

char *text_copy(const char *text) __attribute__((returns_nonnull));
char *text_copy_or_null(const char *text);
char *text_copy_part(const char *text, size_t length) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
/* Frees the old value of `*slot` and stores `owned` there. */
void text_replace(char **slot, char *owned);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
/* What follows `prefix` in `text`, or NULL if `text` starts otherwise. */
const char *text_after(const char *text, const char *prefix);
/* Whether `word` is one of the items of `list`, which any of `separators` divide. */
bool text_has_word(const char *list, const char *separators, const char *word);

/* The length of the valid UTF-8 sequence at `text`, or 0. */
size_t text_utf8_length(const char *text);
/* A copy that is safe on a terminal: control characters and invalid bytes become \xNN. */
char *text_printable(const char *text);

/* Writes `text` with each character of `specials` replaced by the string at its place in
 * `replacements`. A byte that is not UTF-8 becomes U+FFFD, as does a control character that a
 * terminal could obey. */
void text_write_escaped(FILE *out, const char *text, const char *specials,
                        const char *const *replacements);

/* Finds the candidate nearest to a mistyped word. Offer each one, then ask for advice. */
struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);
/* Adds "did you mean PREFIXbest?" to the current error if something was near. Returns -1. */
int suggestion_advise(const struct suggestion *suggestion, const char *prefix);

struct strings {
    char **items;
    size_t count;
};
void strings_add(struct strings *list, char *owned);
bool strings_equal(const struct strings *a, const struct strings *b);
bool strings_contain(const struct strings *list, const char *text);
/* Empty items are dropped. */
struct strings strings_split(const char *text, const char *separators);
struct strings strings_copy(const struct strings *list);
char *strings_join(const struct strings *list, const char *separator);
/* By strverscmp, so 9 comes before 10. */
void strings_sort(struct strings *list);
void strings_free(struct strings *list);

#define AUTO_STRINGS __attribute__((cleanup(strings_free)))
#define STRINGS_EACH(item, list)                                                                   \
    for (char **item##_at = (list)->items, *(item) = NULL;                                         \
         item##_at && item##_at < (list)->items + (list)->count && ((item) = *item##_at);          \
         item##_at++)
