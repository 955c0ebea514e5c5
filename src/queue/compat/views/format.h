/* The columns that a user asks for, in the three grammars that Slurm's commands have, and the lines
 * that they make. A format is read whole before anything is printed. */
#pragma once

#include "queue/compat/views/fields.h"

enum {
    WIDEST_COLUMN = 4096,
    MOST_COLUMNS = 1000
};

struct column {
    struct term term;
    int width; /* or 0 for as wide as its text */
    bool is_flush_right;
    char *suffix;
};

struct format {
    struct style style; /* set this first */
    char *prefix;
    struct column *columns;
    size_t count;
};

/* -o of squeue and sinfo: "%.8i %j", or "%all". */
int format_parse_letters(const char *text, struct format *format);
/* Their -O: "JobID:.8|,Name". */
int format_parse_names(const char *text, struct format *format);
/* -o of sacct and sstat: "JobID%-20,JobName", or "ALL". */
int format_parse_list(const char *text, struct format *format);
void format_free(struct format *format);
#define AUTO_FORMAT __attribute__((cleanup(format_free)))

/* A line of squeue or sinfo, without its end. With no row, it has the headings. */
char *format_line(const struct format *format, const struct strings *row);
/* Writes text that is cut or padded to a width, or whole if that is 0. */
void format_write_cell(FILE *out, const char *text, int width, bool is_flush_right);

/* For --helpformat and --helpFormat. */
void format_print_letters(enum view view);
void format_print_names(enum view view);
