/* The books as an HTML page that needs no other file and no script. */
#pragma once

#include "metrics/books.h"

void usage_page_write(FILE *out, const struct books *books);
