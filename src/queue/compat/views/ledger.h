/* The tables that sacct and sstat print: ruled columns, or with --parsable delimited ones. */
#pragma once

#include "queue/compat/views/format.h"

/* The options that both commands have for them. */
#define LEDGER_FLAGS                                                                               \
    "format,o= fields= helpformat,e noheader,n parsable,p parsable2,P delimiter= noconvert "       \
    "units= "

struct ledger {
    struct format format;  /* set its view first */
    const char *delimiter; /* or NULL */
    bool ends_with_delimiter;
    bool has_head;
};

/* The fields are those of every --format, or else `usual`. The ledger points into `flags`. */
int ledger_open(struct ledger *ledger, const struct strings *flags, const char *usual);
void ledger_print_head(const struct ledger *ledger);
void ledger_print(const struct ledger *ledger, const struct strings *row);
void ledger_free(struct ledger *ledger);
#define AUTO_LEDGER __attribute__((cleanup(ledger_free)))
