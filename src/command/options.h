/* Reads a subcommand's words, and prints its help from the same tables. */
#pragma once

#include "command/command.h"

extern const struct setting cell_options[];
extern const struct setting json_options[];

/* `words` ends with NULL. */
int options_parse(const struct command *command, char **words, struct invocation *invocation);
void options_free(const struct command *command, struct invocation *invocation);
void options_print_help(const struct command *command);
